//! A VRM's terms of use, in words for people.

use resobridge_scene::avatar::Licence;
use serde_json::Value;

use super::{Vrm, list, text};

/// Each term's field, its label, and what VRM says it is when absent.
type Terms = [(&'static str, &'static str, &'static str)];

/// The misspelt fields are the format's own.
const VRM0_TERMS: &Terms = &[
    ("licenseName", "Licence", ""),
    ("otherLicenseUrl", "Other licence", ""),
    ("allowedUserName", "Who may wear it", ""),
    ("commercialUssageName", "Commercial use", ""),
    ("violentUssageName", "Violent use", ""),
    ("sexualUssageName", "Sexual use", ""),
    ("otherPermissionUrl", "Other permissions", ""),
    ("version", "Version", ""),
    ("contactInformation", "Contact", ""),
    ("reference", "Based on", ""),
];

const VRM1_TERMS: &Terms = &[
    ("licenseUrl", "Licence", ""),
    ("otherLicenseUrl", "Other licence", ""),
    ("avatarPermission", "Who may wear it", "onlyAuthor"),
    ("commercialUsage", "Commercial use", "personalNonProfit"),
    ("allowExcessivelyViolentUsage", "Excessively violent use", "Disallow"),
    ("allowExcessivelySexualUsage", "Excessively sexual use", "Disallow"),
    ("allowPoliticalOrReligiousUsage", "Political or religious use", "Disallow"),
    ("allowAntisocialOrHateUsage", "Antisocial or hateful use", "Disallow"),
    ("creditNotation", "Credit", "required"),
    ("allowRedistribution", "Redistribution", "Disallow"),
    ("modification", "Modification", "prohibited"),
    ("copyrightInformation", "Copyright", ""),
    ("thirdPartyLicenses", "Third-party licences", ""),
    ("version", "Version", ""),
    ("contactInformation", "Contact", ""),
    ("references", "Based on", ""),
];

pub(super) fn read(vrm: Vrm<'_>) -> Licence {
    let mut licence = Licence::default();
    let (meta, title, authors, terms) = match vrm {
        Vrm::V0(vrm) => {
            let meta = &vrm["meta"];
            let name = text(&meta["licenseName"]);
            licence.requires_credit = name != "CC0";
            licence.allows_redistribution = name.starts_with("CC");
            (meta, "title", std::slice::from_ref(&meta["author"]), VRM0_TERMS)
        }
        Vrm::V1(vrm) => {
            let meta = &vrm["meta"];
            licence.requires_credit = meta["creditNotation"] != "unnecessary";
            licence.allows_redistribution = meta["allowRedistribution"] == true;
            (meta, "name", list(&meta["authors"]), VRM1_TERMS)
        }
    };
    licence.title = text(&meta[title]).into();
    licence.authors = authors.iter().map(text).filter(|author| !author.is_empty()).map(Into::into).collect();
    for (field, label, default) in terms {
        let value = match &meta[field] {
            Value::Bool(true) => in_words("Allow").into(),
            Value::Bool(false) => in_words("Disallow").into(),
            Value::String(value) => in_words(value.trim()).into(),
            Value::Array(values) => values.iter().map(text).collect::<Vec<_>>().join(", "),
            _ => in_words(default).into(),
        };
        if !value.is_empty() {
            licence.terms.push(((*label).into(), value));
        }
    }
    licence
}

fn in_words(value: &str) -> &str {
    match value {
        "Allow" => "allowed",
        "Disallow" | "prohibited" => "not allowed",
        "Everyone" => "everyone",
        "OnlyAuthor" | "onlyAuthor" => "only the author",
        "ExplicitlyLicensedPerson" | "onlySeparatelyLicensedPerson" => "only those with the author's permission",
        "personalNonProfit" => "not for profit",
        "personalProfit" => "allowed for individuals",
        "corporation" => "allowed, for companies too",
        "allowModification" => "allowed, without passing the result on",
        "allowModificationRedistribution" => "allowed, and the result may be passed on",
        "Redistribution_Prohibited" => "redistribution is prohibited",
        other => other,
    }
}
