//! What the schema records about one type.

use crate::TypeRef;
use crate::type_ref::HOME;

/// What sort of type a definition describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Can be attached to a slot, or is the base of something that can.
    Component,
    /// A group of members inside a component.
    SyncObject,
    /// Named numbers.
    Enum,
    /// An interface.
    Interface,
    /// Any other value type, primitives included.
    Struct,
    /// Any other reference type.
    Class,
}

/// One type, with what it declares itself. [`Schema`](crate::Schema) adds what it inherits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeDef {
    /// The wire spelling; the open form for a generic.
    pub name: String,
    /// What sort of type it is.
    pub kind: Kind,
    /// Whether only derived types can exist.
    pub is_abstract: bool,
    /// Where the component browser lists a component, such as `Assets/Materials`; empty if nowhere.
    pub category: String,
    /// The generic parameters, those of enclosing types first.
    pub parameters: Vec<Parameter>,
    /// The base class.
    pub base: Option<TypeRef>,
    /// The interfaces that it adds to those of its base.
    pub interfaces: Vec<TypeRef>,
    /// Its members, in the engine's order.
    pub members: Vec<Member>,
    /// The methods that can be called over the link.
    pub methods: Vec<Method>,
    /// An enum's names and numbers, in the engine's order. Two names may share a number.
    pub values: Vec<(String, i64)>,
    /// Whether an enum's values can be combined.
    pub is_flags: bool,
}

impl TypeDef {
    /// A type that declares nothing yet.
    #[doc(hidden)]
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            is_abstract: false,
            category: String::new(),
            parameters: Vec::new(),
            base: None,
            interfaces: Vec::new(),
            members: Vec::new(),
            methods: Vec::new(),
            values: Vec::new(),
            is_flags: false,
        }
    }

    /// The type as seen from inside, with its own parameters as arguments: `ValueCopy<T>`.
    #[doc(hidden)]
    pub fn self_type(&self) -> TypeRef {
        TypeRef::generic(&self.name, self.parameters.iter().map(|own| TypeRef::parameter(&own.name)).collect())
    }

    /// Whether this is a struct or an enum.
    pub fn is_value_type(&self) -> bool {
        matches!(self.kind, Kind::Struct | Kind::Enum)
    }

    /// Every type that the declaration names directly.
    #[doc(hidden)]
    pub fn mentions(&self) -> Vec<&TypeRef> {
        let bounds = self.parameters.iter().flat_map(|parameter| &parameter.bounds);
        let mut found: Vec<_> = self.base.iter().chain(&self.interfaces).chain(bounds).collect();
        found.extend(self.members.iter().flat_map(|member| member.shape.mentions()));
        for method in &self.methods {
            found.extend(method.parameters.iter().map(|(_, type_ref)| type_ref).chain([&method.returns]));
        }
        found
    }
}

/// A generic parameter and its constraints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name, such as `T`.
    pub name: String,
    /// The argument must be a reference type.
    pub needs_class: bool,
    /// The argument must be a value type that is not nullable.
    pub needs_struct: bool,
    /// The argument must be an enum.
    pub needs_enum: bool,
    /// The type converts to one with a wider argument in this place.
    pub is_covariant: bool,
    /// The argument must be assignable to each of these.
    pub bounds: Vec<TypeRef>,
}

/// A named member of a component, sync object or slot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// The name on the wire.
    pub name: String,
    /// What it is and holds.
    pub shape: Shape,
}

impl Member {
    /// A member called `name`.
    #[doc(hidden)]
    pub fn new(name: impl Into<String>, shape: Shape) -> Self {
        Self { name: name.into(), shape }
    }
}

/// What a member, or an element of a collection, is and holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// The type of the member itself, such as `Sync<float>`, which decides what may refer to it.
    pub own_type: TypeRef,
    /// What it holds.
    pub content: Content,
}

/// What a member holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// One value of this type.
    Field(TypeRef),
    /// Bare values of this type.
    Array(TypeRef),
    /// A reference to something assignable to this type.
    Reference(TypeRef),
    /// Members of this shape, by position.
    List(Box<Shape>),
    /// Members of this shape, by a key of this type.
    Dictionary(TypeRef, Box<Shape>),
    /// The members of the shape's own type.
    Object,
    /// Playback state.
    Playback,
    /// Nothing; it can only be referred to.
    Empty,
}

impl Shape {
    /// A member of type `own_type` that holds `content`.
    #[doc(hidden)]
    pub fn new(own_type: TypeRef, content: Content) -> Self {
        Self { own_type, content }
    }

    /// Whether the engine computes this member. Reflection calls it a field, but it reads as empty.
    pub fn is_output(&self) -> bool {
        self.own_type.name().strip_prefix(HOME) == Some("RawOutput<>")
    }

    /// Every type that the shape names directly.
    #[doc(hidden)]
    pub fn mentions(&self) -> Vec<&TypeRef> {
        let mut found = vec![&self.own_type];
        match &self.content {
            Content::Field(held) | Content::Array(held) | Content::Reference(held) => found.push(held),
            Content::List(element) => found.extend(element.mentions()),
            Content::Dictionary(key, element) => found.extend(element.mentions().into_iter().chain([key])),
            Content::Object | Content::Playback | Content::Empty => {}
        }
        found
    }

    pub(crate) fn map_types(&self, map: &impl Fn(&TypeRef) -> TypeRef) -> Self {
        let content = match &self.content {
            Content::Field(value) => Content::Field(map(value)),
            Content::Array(value) => Content::Array(map(value)),
            Content::Reference(target) => Content::Reference(map(target)),
            Content::List(element) => Content::List(Box::new(element.map_types(map))),
            Content::Dictionary(key, element) => Content::Dictionary(map(key), Box::new(element.map_types(map))),
            plain @ (Content::Object | Content::Playback | Content::Empty) => plain.clone(),
        };
        Self::new(map(&self.own_type), content)
    }
}

/// A method that can be called over the link.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Method {
    /// The name on the wire. Overloads share it.
    pub name: String,
    /// The names and types of its parameters.
    pub parameters: Vec<(String, TypeRef)>,
    /// The type of the result; `void` if there is none.
    pub returns: TypeRef,
    /// Whether it is called on the type rather than on an object.
    pub is_static: bool,
    /// Whether the engine runs it in the background.
    pub is_async: bool,
}

impl Method {
    /// A plain instance method.
    #[doc(hidden)]
    pub fn new(name: impl Into<String>, parameters: Vec<(String, TypeRef)>, returns: TypeRef) -> Self {
        Self { name: name.into(), parameters, returns, is_static: false, is_async: false }
    }

    pub(crate) fn map_types(&self, map: &impl Fn(&TypeRef) -> TypeRef) -> Self {
        let parameters = self.parameters.iter().map(|(name, type_ref)| (name.clone(), map(type_ref))).collect();
        Self { name: self.name.clone(), parameters, returns: map(&self.returns), ..*self }
    }
}
