//! Questions about the engine's types, and their answers.

use indexmap::IndexMap;

tagged! {
    /// A request for information about the engine's types.
    pub enum Reflection {
        GetComponentTypeList = "getComponentTypeList" {
            /// Such as `/Rendering`; nothing for the top.
            category_path: Option<String> = "categoryPath",
        },
        GetComponentDefinition = "getComponentDefinition" {
            /// A generic type in its open form.
            component_type: String = "componentType",
            /// Whether to include inherited members.
            flattened: bool = "flattened",
        },
        GetSyncObjectDefinition = "getSyncObjectDefinition" {
            /// A generic type in its open form.
            sync_object_type: String = "syncObjectType",
            /// Whether to include inherited members.
            flattened: bool = "flattened",
        },
        GetTypeDefinition = "getTypeDefinition" { type_name: String = "type", },
        GetGenericTypeDefinition = "getGenericTypeDefinition" { generic_instance_type: String = "genericInstanceType", },
        GetEnumDefinition = "getEnumDefinition" { type_name: String = "type", },
    }

    /// The type of a member.
    pub enum MemberDefinition else Unknown {
        Field = "field" { member_type: TypeReference = "type", value_type: TypeReference = "valueType", },
        Array = "array" { member_type: TypeReference = "type", value_type: TypeReference = "valueType", },
        Reference = "reference" { member_type: TypeReference = "type", target_type: TypeReference = "targetType", },
        List = "list" {
            member_type: TypeReference = "type",
            element_definition: Option<Box<MemberDefinition>> = "elementDefinition",
        },
        Dictionary = "dictionary" {
            member_type: TypeReference = "type",
            key_type: TypeReference = "keyType",
            element_definition: Option<Box<MemberDefinition>> = "elementDefinition",
        },
        SyncObject = "syncObject" { member_type: TypeReference = "type", },
        Empty = "empty" { member_type: TypeReference = "type", },
        Playback = "playback" { member_type: TypeReference = "type", },
        /// Stands for any kind that this version does not know.
        Unknown = "unknown",
    }
}

records! {
    /// The contents of one category of components.
    pub struct ComponentTypeList with new {
        component_types: Vec<String> = "componentTypes",
        /// Names to append to the category's path.
        subcategories: Vec<String> = "subcategories",
        /// Includes the subcategories.
        total_component_count: u32 = "totalComponentCount",
    }

    /// A use of a type.
    #[derive(Eq, Hash, PartialOrd, Ord)]
    pub struct TypeReference with new {
        /// The open form of a generic type, or the name of a parameter.
        name: String = "type",
        is_generic_parameter: bool = "isGenericParameter",
        generic_arguments: Vec<TypeReference> = "genericArguments",
    }

    /// What a type is.
    pub struct TypeDefinition {
        full_type_name: String = "fullTypeName",
        assembly_name: Option<String> = "assemblyName",
        namespace: Option<String> = "namespace",
        name: String = "name",
        declaring_type: Option<String> = "declaringType",
        is_abstract: bool = "isAbstract",
        is_interface: bool = "isInterface",
        is_generic_type: bool = "isGenericType",
        is_generic_type_definition: bool = "isGenericTypeDefinition",
        is_engine_primitive: bool = "isEnginePrimitive",
        is_value_type: bool = "isValueType",
        is_enum: bool = "isEnum",
        is_component: bool = "isComponent",
        is_sync_object: bool = "isSyncObject",
        is_world_element: bool = "isWorldElement",
        is_nested: bool = "isNested",
        direct_generic_parameter_count: u32 = "directGenericParameterCount",
        base_type: Option<TypeReference> = "baseType",
        generic_arguments: Vec<TypeReference> = "genericArguments",
        generic_parameters: Vec<GenericParameter> = "genericParameters",
        /// Without those inherited from the base type.
        interfaces: Vec<TypeReference> = "interfaces",
    }

    /// A generic type's parameter and its constraints.
    pub struct GenericParameter {
        name: String = "name",
        /// What an argument must derive from.
        types: Vec<TypeReference> = "types",
        is_unmanaged: bool = "unmanaged",
        is_struct: bool = "struct",
        is_enum: bool = "enum",
        is_class: bool = "class",
    }

    /// The members and methods of a component or sync object.
    pub struct WorkerDefinition {
        type_definition: TypeDefinition = "type",
        members: IndexMap<String, MemberDefinition> = "members",
        methods: Vec<MethodDefinition> = "methods",
        /// Only for components.
        category_path: Option<String> = "categoryPath",
        base_type_is_component: bool = "baseTypeIsComponent",
        base_type_is_sync_object: bool = "baseTypeIsSyncObject",
    }

    /// A sync method.
    pub struct MethodDefinition {
        name: String = "name",
        parameters: IndexMap<String, TypeReference> = "parameters",
        return_type: Option<TypeReference> = "returnType",
        is_static: bool = "isStatic",
        is_async: bool = "isAsync",
    }

    /// An enum's values.
    pub struct EnumDefinition {
        type_definition: TypeDefinition = "type",
        backing_type: String = "backingType",
        /// Several names may have one number.
        values: IndexMap<String, i64> = "values",
        is_flags: bool = "isFlags",
    }
}
