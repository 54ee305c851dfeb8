//! Reflection requests with typed answers.

use super::{Client, unexpected};
use crate::{ComponentTypeList, EnumDefinition, Error, Reflection, ReplyBody, TypeDefinition, WorkerDefinition};

#[doc(hidden)]
impl Client {
    /// The component types and subcategories in a category such as `/Rendering`. The top is `/`.
    pub async fn component_types(&self, category_path: &str) -> Result<ComponentTypeList, Error> {
        let step = format!("listing the components in '{category_path}'");
        let request = Reflection::GetComponentTypeList { category_path: Some(category_path.to_owned()) };
        match self.request(&step, request).await? {
            ReplyBody::ComponentTypeList(list) => Ok(list),
            other => Err(unexpected(&step, &other)),
        }
    }

    /// A component's members and methods; with `flattened`, also inherited ones. Give a generic type in its open form.
    pub async fn component_definition(&self, type_name: &str, flattened: bool) -> Result<WorkerDefinition, Error> {
        let request = Reflection::GetComponentDefinition { component_type: type_name.to_owned(), flattened };
        self.define_worker(type_name, request).await
    }

    /// As [`Client::component_definition`], for a sync object.
    pub async fn sync_object_definition(&self, type_name: &str, flattened: bool) -> Result<WorkerDefinition, Error> {
        let request = Reflection::GetSyncObjectDefinition { sync_object_type: type_name.to_owned(), flattened };
        self.define_worker(type_name, request).await
    }

    /// What a type is. Reported to fail for components, whose definition holds the same.
    pub async fn type_definition(&self, type_name: &str) -> Result<TypeDefinition, Error> {
        self.define_type(type_name, Reflection::GetTypeDefinition { type_name: type_name.to_owned() }).await
    }

    /// The open generic type of which this is an instance.
    pub async fn generic_type_definition(&self, type_name: &str) -> Result<TypeDefinition, Error> {
        let request = Reflection::GetGenericTypeDefinition { generic_instance_type: type_name.to_owned() };
        self.define_type(type_name, request).await
    }

    /// An enum's values.
    pub async fn enum_definition(&self, type_name: &str) -> Result<EnumDefinition, Error> {
        let step = defining(type_name);
        match self.request(&step, Reflection::GetEnumDefinition { type_name: type_name.to_owned() }).await? {
            ReplyBody::EnumDefinitionData { definition } => Ok(*definition),
            other => Err(unexpected(&step, &other)),
        }
    }

    async fn define_worker(&self, type_name: &str, request: Reflection) -> Result<WorkerDefinition, Error> {
        let step = defining(type_name);
        match self.request(&step, request).await? {
            ReplyBody::ComponentDefinitionData { definition } | ReplyBody::SyncObjectDefinitionData { definition } => {
                Ok(*definition)
            }
            other => Err(unexpected(&step, &other)),
        }
    }

    async fn define_type(&self, type_name: &str, request: Reflection) -> Result<TypeDefinition, Error> {
        let step = defining(type_name);
        match self.request(&step, request).await? {
            ReplyBody::TypeDefinitionData { definition } => Ok(*definition),
            other => Err(unexpected(&step, &other)),
        }
    }
}

fn defining(type_name: &str) -> String {
    format!("reading the definition of {type_name}")
}
