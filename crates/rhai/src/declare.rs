//! Checks a script's requests against the schema, and declares them.

use std::collections::BTreeSet;

use resobridge_bindings::engine::{self, IAssetProvider, Slot};
use resobridge_bindings::{Binding, EngineType, Handle, Step, Target, schema};
use resobridge_bridge::{Context, ConvertError, Effect, MaterialContext, MaterialHandle, Surface, TextureRole};
use resobridge_material_converters::Look;
use resobridge_scene::{Diagnostic, NodeId};
use resobridge_schema::{Content, Shape, TypeRef};
use resobridge_spelling::flux::{Graph, Outside, OutsideName, state_field};
use resobridge_spelling::{Turn, component, method_call};
use rhai::Position;

use crate::api::{Members, Receiver, Request};
use crate::script::located;
use crate::values::{HANDLE_MARK, spell_route, to_toml};

/// The context of a component's converter or of a material's.
pub trait Host<'a> {
    fn context(&mut self) -> &mut Context<'a>;

    fn declare(&mut self, look: &Look) -> Result<MaterialHandle, String>;
}

impl<'a> Host<'a> for Context<'a> {
    fn context(&mut self) -> &mut Context<'a> {
        self
    }

    fn declare(&mut self, _: &Look) -> Result<MaterialHandle, String> {
        Err("only a material's script can declare a look; here, `context.material` gives a material".to_owned())
    }
}

impl<'a> Host<'a> for MaterialContext<'a> {
    fn context(&mut self) -> &mut Context<'a> {
        self
    }

    fn declare(&mut self, look: &Look) -> Result<MaterialHandle, String> {
        Ok(look.clone().declare(self))
    }
}

/// What a request gave.
#[derive(Clone)]
struct Given {
    target: Target,
    shape: Shape,
}

impl Given {
    fn object(target: Target, type_name: &str) -> Result<Self, String> {
        let own_type = schema().parse_type(type_name).map_err(|error| error.to_string())?;
        Ok(Self { target, shape: Shape::new(own_type, Content::Object) })
    }

    fn typed<T: EngineType>(handle: Handle<T>) -> Result<Self, String> {
        Self::object(handle.into_target(), &T::type_name())
    }

    /// With the type of its family, so that its members can be reached.
    fn material(handle: &MaterialHandle, context: &Context<'_>) -> Result<Self, String> {
        let declared = context.declared_as(handle.target()).ok_or("the material gave no component")?;
        Self::object(declared.target(), &declared.binding().type_name)
    }

    fn inside(&self, step: Step, shape: Shape) -> Self {
        let mut target = self.target.clone();
        target.path.push(step);
        Self { target, shape }
    }

    fn fit(&self, wanted: &TypeRef) -> Result<Target, String> {
        if schema().is_assignable(&self.shape.own_type, wanted) {
            return Ok(self.target.clone());
        }
        Err(format!("the handle is to a {}, where a {} is wanted", self.shape.own_type.short(), wanted.short()))
    }

    fn handle<T: EngineType>(&self) -> Result<Handle<T>, String> {
        self.fit(&schema().parse_type(&T::type_name()).map_err(|error| error.to_string())?).map(Handle::new)
    }
}

/// The outcome of one call's requests.
#[derive(Default)]
pub struct Declarations {
    given: Vec<Given>,
    keys: BTreeSet<String>,
    /// The UV set of a normal map that was asked for.
    pub tangents_from: Option<usize>,
    pub warnings: Vec<String>,
}

impl Declarations {
    pub fn make(
        script_name: &str,
        requests: &[(Position, Request)],
        host: &mut dyn Host<'_>,
    ) -> Result<Self, ConvertError> {
        let mut made = Self::default();
        for (position, request) in requests {
            let given = made.answer(request, host).map_err(|cause| located(script_name, *position, &cause))?;
            made.given.push(given);
        }
        Ok(made)
    }

    pub fn material(&self, index: usize) -> Result<MaterialHandle, String> {
        self.given[index].handle::<IAssetProvider<engine::Material>>()
    }

    pub fn report_warnings(self, context: &mut Context<'_>) {
        self.warnings.into_iter().for_each(|message| context.report(Diagnostic::warning("script-warning", message)));
    }

    fn answer(&mut self, request: &Request, host: &mut dyn Host<'_>) -> Result<Given, String> {
        if let Request::Add { key, .. }
        | Request::AddSlot { key, .. }
        | Request::Draw { key, .. }
        | Request::Flux { key, .. }
        | Request::Once { key, .. } = request
            && !self.keys.insert(key.clone())
        {
            return Err(format!("the key {key:?} is declared twice"));
        }
        let context = host.context();
        match request {
            Request::OwnSlot => Given::typed(context.slot()),
            Request::SlotOf(node) => Given::typed(context.slot_of(*node)),
            Request::Member(of, name) => self.member(*of, name),
            Request::Element(of, index) => self.element(*of, *index, context),
            Request::Declared(node, type_name) => declared(*node, type_name, context),
            Request::Add { slot, key, type_name, members } => {
                let (slot, binding) = (self.given[*slot].handle::<Slot>()?, self.binding(type_name, members)?);
                let type_name = binding.type_name.clone();
                Given::object(context.add_to(&slot, key, binding).into_target(), &type_name)
            }
            Request::AddSlot { parent, key, name, transform } => {
                Given::typed(context.add_slot(&self.given[*parent].handle()?, key, name, *transform))
            }
            Request::Set(component, members) => self.change(*component, Some(members), context),
            Request::Remove(component) => self.change(*component, None, context),
            Request::Texture(texture, role) => {
                self.tangents_from = (*role == TextureRole::Normal).then_some(texture.uv_set).or(self.tangents_from);
                Given::typed(context.texture(&texture.image, texture.sampler, *role))
            }
            Request::Cubemap(cubemap) => Given::typed(context.cubemap(cubemap)),
            Request::Audio(clip) => Given::typed(context.audio_clip(clip)),
            Request::Mesh(mesh) => Given::typed(context.mesh(mesh, &[])),
            Request::Material(material) => {
                Given::material(&context.material(material, Surface::default()).handle, context)
            }
            Request::Look(look) => Given::material(&host.declare(look)?, host.context()),
            Request::Draw { key, mesh, materials } => {
                let parts = materials.iter().zip(&mesh.submeshes);
                let prepared = parts.map(|(material, part)| context.material(material, part.into()));
                let (materials, recipes): (Vec<_>, Vec<_>) = prepared.map(|made| (made.handle, made.recipe)).unzip();
                let renderer = engine::MeshRenderer::new().mesh(context.mesh(mesh, &recipes)).materials(materials);
                Given::typed(context.add(key, renderer))
            }
            Request::Attach(node, components) => {
                components.iter().for_each(|component| context.attach_boxed(*node, component.clone()));
                Given::typed(context.slot())
            }
            Request::Flux { key, nodes } => self.flux(key, nodes, context).and_then(|()| Given::typed(context.slot())),
            Request::Once { key, receiver, method, arguments } => {
                let (own_type, object) = match receiver {
                    Receiver::Object(of) => {
                        (self.given[*of].shape.own_type.clone(), Some(self.given[*of].target.clone()))
                    }
                    Receiver::Type(name) => (schema().resolve(name).map_err(|error| error.to_string())?, None),
                };
                let target_of = |text: &str, wanted: &TypeRef| self.target_of(text, wanted);
                let call = method_call((&own_type, object), method, &to_toml(&arguments.values)?, target_of)?;
                context.once(key, Effect::call(call));
                Given::typed(context.slot())
            }
            Request::Warn(message) => {
                self.warnings.push(message.clone());
                Given::typed(context.slot())
            }
        }
    }

    fn target_of(&self, text: &str, wanted: &TypeRef) -> Result<Target, String> {
        let given = text.strip_prefix(HANDLE_MARK).and_then(|index| self.given.get(index.parse::<usize>().ok()?));
        given.ok_or_else(|| format!("expected a handle to a {}, got {text:?}", wanted.short()))?.fit(wanted)
    }

    fn flux(&self, key: &str, nodes: &Members, context: &mut Context<'_>) -> Result<(), String> {
        let at = |route: &[Turn], cause: &dyn std::fmt::Display| format!("{}: {cause}", spell_route(route));
        let graph =
            Graph::read(&to_toml::<toml::Table>(&nodes.values)?).map_err(|misspelt| at(&misspelt.route, &misspelt))?;
        let find = |outside: &Outside| {
            let found = match &outside.name {
                OutsideName::Reference(text) => self.target_of(text, &outside.wanted),
                OutsideName::State(name) => state_field(name, &outside.wanted, context),
            };
            found.map_err(|cause| at(&outside.route, &cause))
        };
        let outside: Vec<Target> = graph.outside.iter().map(find).collect::<Result<_, _>>()?;
        graph.declare(key, &outside, context).map_err(|error| error.to_string())
    }

    fn binding(&self, type_name: &str, members: &Members) -> Result<Binding, String> {
        let mut references = 0;
        let target_of = |text: &str, wanted: &TypeRef, _: &[Turn]| {
            references += 1;
            self.target_of(text, wanted)
        };
        let table: toml::Table = to_toml(&members.values)?;
        let binding = component(type_name, &table, target_of).map_err(|error| error.to_string());
        match binding {
            Ok(_) if references < members.handles => {
                Err("a handle is given to a member that is not a reference".into())
            }
            _ => binding,
        }
    }

    fn member(&self, of: usize, name: &str) -> Result<Given, String> {
        let of = &self.given[of];
        let shape = match &of.shape.content {
            Content::Object => schema().member(&of.shape.own_type, name).map_err(|error| error.to_string())?.shape,
            _ => return Err(format!("a {} has no members", of.shape.own_type.short())),
        };
        Ok(of.inside(Step::Member(name.to_owned().into()), shape))
    }

    fn element(&self, of: usize, index: usize, context: &Context<'_>) -> Result<Given, String> {
        let of = &self.given[of];
        let Content::List(shape) = &of.shape.content else {
            return Err(format!("a {} is not a list", of.shape.own_type.short()));
        };
        let element = of.inside(Step::Element(index), Shape::clone(shape));
        context.setting_of(&element.target).ok_or_else(|| format!("the list has no element {index}"))?;
        Ok(element)
    }

    fn change(
        &mut self,
        component: usize,
        members: Option<&Members>,
        context: &mut Context<'_>,
    ) -> Result<Given, String> {
        let given = self.given[component].clone();
        let declared = context.declared_as(&given.target).filter(|_| given.target.path.is_empty());
        let type_name = &declared.ok_or("expected a handle to a component")?.binding().type_name;
        match members.map(|members| self.binding(type_name, members)).transpose()? {
            Some(changes) => {
                changes.members.into_iter().for_each(|(name, value)| context.amend(&given.target, name, value))
            }
            None => context.withdraw(&given.target),
        }
        Ok(given)
    }
}

fn declared(node: NodeId, type_name: &str, context: &mut Context<'_>) -> Result<Given, String> {
    let wanted = schema().resolve(type_name).map_err(|error| error.to_string())?;
    let path = context.scene().path(node);
    let all = context.declared_on(node);
    let mut all = all.iter().filter_map(|found| Given::object(found.target(), &found.binding().type_name).ok());
    all.find(|given| given.fit(&wanted).is_ok()).ok_or_else(|| {
        format!("{path} has no {} so far; with `const STAGE = \"late\";` others run first", wanted.short())
    })
}
