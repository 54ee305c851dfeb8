//! Edits to a file's text that keep its comments and layout.

use std::sync::Arc;

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike, Value};

use super::Changes;
use crate::error::{Error, Result};
use crate::path;
use crate::place::{Text, Turn};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub type Route = Vec<Turn>;

pub fn below(route: &[Turn], keys: &[&str]) -> Route {
    route.iter().cloned().chain(keys.iter().map(|key| Turn::Key((*key).to_owned()))).collect()
}

pub struct Document {
    text: Arc<Text>,
    toml: DocumentMut,
}

impl Document {
    pub fn open(text: &Arc<Text>) -> Result<Self> {
        Ok(Self { text: Arc::clone(text), toml: text.content.parse().map_err(Error::new)? })
    }

    pub fn get(&self, route: &[Turn]) -> Option<&Item> {
        route.iter().try_fold(self.toml.as_item(), |item, turn| match turn {
            Turn::Key(key) => item.get(key),
            Turn::Index(index) => item.get(index),
        })
    }

    /// The table at `route`. Tables that are missing on the way are made.
    pub fn table(&mut self, route: &[Turn]) -> Result<&mut dyn TableLike> {
        let lost = || Error::new(format_args!("cannot find a table to edit: {}", self.text.path.display()));
        let mut item = self.toml.as_item_mut();
        for turn in route {
            item = match turn {
                Turn::Index(index) => item.get_mut(index).ok_or_else(lost)?,
                Turn::Key(key) => {
                    if item.get(key).is_none() {
                        let mut table = Table::new();
                        table.set_implicit(true);
                        table.set_position(last_position(item));
                        item.as_table_like_mut().ok_or_else(lost)?.insert(key, Item::Table(table));
                    }
                    item.get_mut(key).ok_or_else(lost)?
                }
            };
        }
        item.as_table_like_mut().ok_or_else(lost)
    }

    /// Sets a key. A value that it replaces hands over its spacing and trailing comment.
    pub fn set(&mut self, table: &[Turn], key: &str, value: impl Into<Value>) -> Result<()> {
        self.set_item(table, key, Item::Value(value.into()))
    }

    pub fn set_item(&mut self, route: &[Turn], key: &str, mut item: Item) -> Result<()> {
        self.table(route)?;
        place_at(&mut item, self.get(route).and_then(last_position));
        let table = self.table(route)?;
        match (table.get_mut(key), item) {
            (Some(old), item) if old.is_str() && old.as_str() == item.as_str() => {}
            (Some(Item::Value(old)), Item::Value(mut value)) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            (_, item) => drop(table.insert(key, item)),
        }
        Ok(())
    }

    /// Replaces the text at `route`.
    pub fn rewrite(&mut self, route: &[Turn], change: impl FnOnce(&str) -> String) {
        let item = route.iter().try_fold(self.toml.as_item_mut(), |item, turn| match turn {
            Turn::Key(key) => item.as_table_like_mut()?.get_mut(key),
            Turn::Index(index) => item.get_mut(index),
        });
        if let Some(Item::Value(value)) = item
            && let Some(new) = value.as_str().map(change).filter(|new| Some(new.as_str()) != value.as_str())
        {
            let decor = value.decor().clone();
            *value = new.into();
            *value.decor_mut() = decor;
        }
    }

    /// Points the `parent` or reference at `route` to another node. What follows its `@` stays.
    pub fn repoint(&mut self, route: &[Turn], node_path: &str) {
        let node_path = if node_path == "." { "/" } else { node_path };
        self.rewrite(route, |old| match path::split_once(old, '@') {
            (_, Some(address)) => format!("{node_path}@{address}"),
            (_, None) => node_path.to_owned(),
        });
    }

    /// Adds a table to the list under `key`, and returns its route.
    pub fn push(&mut self, route: &[Turn], key: &str, table: Table) -> Result<Route> {
        let mut list = below(route, &[key]);
        self.table(route)?;
        let mut item = Item::Table(table);
        place_at(&mut item, self.get(&list).and_then(last_position).or(self.get(route).and_then(last_position)));
        let table = item.into_table().unwrap_or_default();
        let index = match self.table(route)?.get_mut(key) {
            Some(Item::ArrayOfTables(tables)) => {
                tables.push(table);
                tables.len() - 1
            }
            Some(Item::Value(Value::Array(values))) => {
                values.push(table.into_inline_table());
                values.len() - 1
            }
            _ => {
                self.table(route)?.insert(key, Item::ArrayOfTables(ArrayOfTables::from_iter([table])));
                0
            }
        };
        list.push(Turn::Index(index));
        Ok(list)
    }

    /// Removes what `route` leads to.
    pub fn take(&mut self, route: &[Turn]) -> Option<Item> {
        self.get(route)?;
        match route {
            [table @ .., Turn::Key(key)] => self.table(table).ok()?.remove(key),
            [table @ .., Turn::Key(key), Turn::Index(index)] => match self.table(table).ok()?.get_mut(key)? {
                Item::ArrayOfTables(tables) => Some(Item::Table(tables.remove(*index))),
                other => other.as_array_mut().map(|values| Item::Value(values.remove(*index))),
            },
            _ => None,
        }
    }

    /// Lays `over` on the table at `route`: lists of tables are appended, tables are merged, and values replace.
    pub fn merge(&mut self, route: &[Turn], over: &dyn TableLike) -> Result<()> {
        for (key, item) in over.iter() {
            let inner = below(route, &[key]);
            match item.as_table_like() {
                _ if ["node", "instance", "component", "edit"].contains(&key) && !tables_of(item).is_empty() => {
                    tables_of(item).into_iter().try_for_each(|table| self.push(route, key, table).map(drop))?;
                }
                Some(table) if key != "collider" && self.get(&inner).is_some_and(Item::is_table_like) => {
                    self.merge(&inner, table)?
                }
                _ => self.set_item(route, key, item.clone())?,
            }
        }
        Ok(())
    }

    /// The text, with the line ends and byte order mark that the file had.
    pub fn content(&self) -> String {
        let original = &self.text.content;
        let mut content = self.toml.to_string();
        if original.contains("\r\n") {
            content = content.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        if original.starts_with(BYTE_ORDER_MARK) && !content.starts_with(BYTE_ORDER_MARK) {
            content.insert_str(0, BYTE_ORDER_MARK);
        }
        content
    }

    pub fn add_to(&self, changes: &mut Changes) {
        changes.put(&self.text.path, Some(&self.text.content), self.content());
    }
}

/// Copies of the tables in a list, however it is written.
pub fn tables_of(list: &Item) -> Vec<Table> {
    (0..).map_while(|index| list.get(index)?.clone().into_table().ok()).collect()
}

/// Tables are printed in the order of their positions, so a new one must come after everything that is in its elders.
fn last_position(item: &Item) -> Option<isize> {
    let of_table =
        |table: &Table| table.iter().filter_map(|(_, inner)| last_position(inner)).chain(table.position()).max();
    match item {
        Item::Table(table) => of_table(table),
        Item::ArrayOfTables(tables) => tables.iter().filter_map(of_table).max(),
        _ => None,
    }
}

fn place_at(item: &mut Item, position: Option<isize>) {
    let place = |table: &mut Table| {
        table.set_position(position);
        table.iter_mut().for_each(|(_, inner)| place_at(inner, position));
    };
    match item {
        Item::Table(table) => place(table),
        Item::ArrayOfTables(tables) => tables.iter_mut().for_each(place),
        _ => {}
    }
}
