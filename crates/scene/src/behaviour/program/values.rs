//! What a program calculates with.

use glam::{Mat4, Vec2, Vec3, Vec4};

use super::{ExpressionId, PlaceId, VariableId};

/// The type of a value. A rotation is a `Float4`, and a matrix has four rows and four columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Kind {
    Bool,
    Int,
    Float,
    Float2,
    Float3,
    Float4,
    Matrix,
}

impl Kind {
    /// How many numbers it has.
    pub fn width(self) -> usize {
        match self {
            Self::Bool | Self::Int | Self::Float => 1,
            Self::Float2 => 2,
            Self::Float3 => 3,
            Self::Float4 => 4,
            Self::Matrix => 16,
        }
    }

    /// The number, vector or matrix that has this many numbers.
    pub fn of_width(width: usize) -> Option<Self> {
        let kinds = [Self::Float, Self::Float2, Self::Float3, Self::Float4, Self::Matrix];
        kinds.into_iter().find(|kind| kind.width() == width)
    }
}

/// A value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Constant {
    Bool(bool),
    Int(i32),
    Float(f32),
    Float2(Vec2),
    Float3(Vec3),
    Float4(Vec4),
    Matrix(Mat4),
}

impl Constant {
    /// A value of this kind from as many of `numbers` as it needs. Missing ones are 0, and a matrix goes by columns.
    pub fn from_numbers(kind: Kind, numbers: &[f32]) -> Self {
        let all: [f32; 16] = std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(0.0));
        match kind {
            Kind::Bool => Self::Bool(all[0] != 0.0),
            Kind::Int => Self::Int(all[0] as i32),
            Kind::Float => Self::Float(all[0]),
            Kind::Float2 => Self::Float2(Vec2::from_slice(&all)),
            Kind::Float3 => Self::Float3(Vec3::from_slice(&all)),
            Kind::Float4 => Self::Float4(Vec4::from_slice(&all)),
            Kind::Matrix => Self::Matrix(Mat4::from_cols_array(&all)),
        }
    }

    /// Its type.
    pub fn kind(self) -> Kind {
        match self {
            Self::Bool(_) => Kind::Bool,
            Self::Int(_) => Kind::Int,
            Self::Float(_) => Kind::Float,
            Self::Float2(_) => Kind::Float2,
            Self::Float3(_) => Kind::Float3,
            Self::Float4(_) => Kind::Float4,
            Self::Matrix(_) => Kind::Matrix,
        }
    }

    /// Its numbers, as [`from_numbers`](Self::from_numbers) takes them.
    pub fn numbers(self) -> Vec<f32> {
        match self {
            Self::Bool(is_on) => vec![f32::from(is_on)],
            Self::Int(number) => vec![number as f32],
            Self::Float(number) => vec![number],
            Self::Float2(vector) => vector.to_array().into(),
            Self::Float3(vector) => vector.to_array().into(),
            Self::Float4(vector) => vector.to_array().into(),
            Self::Matrix(matrix) => matrix.to_cols_array().into(),
        }
    }
}

/// A value that is worked out each time that it is needed.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    /// The type of the result.
    pub kind: Kind,
    /// How it comes about.
    pub form: Form,
}

/// Where the value of an [`Expression`] comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// It is always this.
    Constant(Constant),
    /// It is a variable's.
    Variable(VariableId),
    /// It is a node's position, rotation, scale or activity. No other place can be read.
    Read(PlaceId),
    /// It follows from others.
    Call(Function, Vec<ExpressionId>),
}

/// A calculation. Unless it says otherwise, its arguments and result are of one kind, and it goes number by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the usual names need none")]
pub enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// With the sign of the dividend.
    Remainder,
    Min,
    Max,
    Abs,
    Sign,
    Floor,
    Ceil,
    Sqrt,
    Pow,
    Exp,
    /// To the base e.
    Log,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    /// Of y and x.
    Atan2,
    /// One `Bool` for the whole value.
    Equal,
    Less,
    LessOrEqual,
    IsNaN,
    /// This and the next three go bit by bit on whole numbers.
    Not,
    And,
    Or,
    Xor,
    ShiftLeft,
    /// It keeps the sign.
    ShiftRight,
    /// Of a condition, the result if it holds, and the result otherwise.
    Select,
    /// Towards 0.
    ToInt,
    ToFloat,
    /// A vector from its numbers, or a matrix from its columns.
    Combine,
    /// One of a vector's numbers, or of a matrix's columns.
    Component(usize),
    Dot,
    Cross,
    /// The product of two quaternions.
    RotationProduct,
    /// Of a quaternion and a `Float3`.
    Rotate,
    /// Of two quaternions and a share.
    Slerp,
    /// A matrix from a position, a rotation and a scale.
    Compose,
    /// This and the next two take such a matrix apart.
    PositionOf,
    RotationOf,
    ScaleOf,
    MatrixProduct,
    /// Of a matrix and a `Float4`.
    Transform,
    Inverse,
    Transpose,
    Determinant,
    /// From 0 up to 1. It may differ at each use.
    Random,
    /// Seconds since the world was opened.
    Time,
    /// Seconds since the last frame.
    FrameTime,
}
