//! The nodes that calculate with 4x4 matrices, which act on column vectors.

use glam::{Mat4, Vec4};
use resobridge_schema::TypeRef;

use crate::world::behaviour::kinds::Output;
use crate::world::behaviour::numbers::unit;
use crate::world::behaviour::{Datum, Reader};

const COLUMNS: [&str; 4] = ["Column0", "Column1", "Column2", "Column3"];

pub(super) fn node(name: &str, type_ref: &TypeRef) -> Option<Output> {
    let is_of_matrices = type_ref.arguments().first().is_some_and(|argument| argument.name() == "float4x4");
    Some(match name {
        "ValueMul" if is_of_matrices => |n| Some((matrix(n, "A") * matrix(n, "B")).into()),
        "Mul_Float4x4_Float4" => |n| Some((matrix(n, "A") * n.take::<Vec4>("B")).into()),
        "Inverse_Float4x4" => |n| Some(matrix(n, "A").inverse().into()),
        "Transpose_Float4x4" => |n| Some(matrix(n, "A").transpose().into()),
        "Determinant_Float4x4" => |n| Some(matrix(n, "A").determinant().into()),
        "ComposeTRS_Float4x4" => |n| {
            Some(
                Mat4::from_scale_rotation_translation(n.take("Scale"), unit(n.take("Rotation")), n.take("Position"))
                    .into(),
            )
        },
        "Decomposed_Position_Float4x4" => |n| Some(matrix(n, "A").w_axis.truncate().into()),
        "Decomposed_Rotation_Float4x4" => |n| Some(unit(matrix(n, "A").to_scale_rotation_translation().1).into()),
        "Decomposed_Scale_Float4x4" => |n| Some(matrix(n, "A").to_scale_rotation_translation().0.into()),
        "PackColumns_Float4x4" => {
            |n| Some(Mat4::from_cols_array_2d(&COLUMNS.map(|name| n.take::<Vec4>(name).into())).into())
        }
        "UnpackColumns_Float4x4" => column,
        _ => return None,
    })
}

fn matrix(node: Reader<'_>, input: &str) -> Mat4 {
    node.input(input).value().and_then(|value| value.try_into().ok()).unwrap_or(Mat4::ZERO)
}

fn column(node: Reader<'_>) -> Option<Datum> {
    Some(matrix(node, "Matrix").col(COLUMNS.iter().position(|name| *name == node.port)?).into())
}
