//! Corrections to what reflection reports, from the files in `patches/`. A line is one of:
//!
//! - `covariant TYPE PARAMETER`
//! - `add TYPE member …`, where the rest is a member's line of a schema file

use std::collections::BTreeMap;

use resobridge_schema::TypeDef;

use crate::Error;

const PATCHES: [(&str, &str); 2] = [
    ("asset-providers.txt", include_str!("../../patches/asset-providers.txt")),
    ("slot.txt", include_str!("../../patches/slot.txt")),
];

pub fn apply_all(types: &mut BTreeMap<String, TypeDef>) -> Result<(), Error> {
    for (file, text) in PATCHES {
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            apply(line, types).map_err(|reason| {
                let reason = format!("this patch no longer matches, since {reason}; update or remove it");
                Error::invalid(format!("bindings-gen/patches/{file}, line {number}"), reason)
            })?;
        }
    }
    Ok(())
}

fn apply(line: &str, types: &mut BTreeMap<String, TypeDef>) -> Result<(), String> {
    let [verb, name, rest] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { return Err("it is incomplete".into()) };
    let definition = types.get_mut(name).ok_or_else(|| format!("the world did not define {name}"))?;
    match verb {
        "covariant" => {
            let parameter = definition.parameters.iter_mut().find(|parameter| parameter.name == rest);
            parameter.ok_or_else(|| format!("{name} has no parameter {rest}"))?.is_covariant = true;
        }
        "add" => {
            let addition = format!("class {name}\n{rest}").parse::<TypeDef>().map_err(|error| error.to_string())?;
            for member in addition.members {
                if definition.members.iter().any(|known| known.name == member.name) {
                    return Err(format!("{name} now has a member {}", member.name));
                }
                definition.members.push(member);
            }
        }
        _ => return Err(format!("there is no patch called {verb}")),
    }
    Ok(())
}
