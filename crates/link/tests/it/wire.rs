use glam::Vec3;
use resobridge_link::*;
use serde_json::json;

fn objection(text: &str) -> String {
    match Request::parse_strict(text).unwrap() {
        Received::Invalid(invalid) => invalid.error.to_string(),
        other => panic!("accepted {other:?}"),
    }
}

#[test]
fn strict_reading_objects_to_what_the_engine_would_misread() {
    for (member, cause) in [
        (r#"{"$type":"int"}"#, "'value' is missing"),
        (r#"{"$type":"int?"}"#, "'value' is missing"),
        (r#"{"$type":"int","value":1.0}"#, "expected an integer"),
        (r#"{"$type":"int","value":1e2}"#, "expected an integer"),
        (r#"{"$type":"byte","value":256}"#, "from 0 to 255"),
        (r#"{"$type":"float","value":"1"}"#, "expected a float"),
        (r#"{"$type":"float","value":null}"#, "expected a float"),
        (r#"{"$type":"float","value":1e39}"#, "expected a float"),
        (r#"{"$type":"decimal","value":"NaN"}"#, "expected a decimal"),
        (r#"{"$type":"int2","value":{"x":1}}"#, "'y' is missing"),
        (r#"{"$type":"int2","value":{"x":1,"y":1,"z":1}}"#, "field 'z'"),
        (r#"{"$type":"float2","value":[1,2]}"#, "expected an object"),
        (r#"{"$type":"colorX","value":{"r":1,"g":1,"b":1,"a":1}}"#, "'profile' is missing"),
        (r#"{"$type":"Uri","value":""}"#, "absolute URI"),
        (r#"{"$type":"char","value":"🙂"}"#, "one UTF-16 unit"),
        (r#"{"$type":"enum","value":1}"#, "expected a string"),
        (r#"{"$type":"string?","value":null}"#, "cannot be 'string?'"),
        (r#"{"$type":"reference","targetID":"a"}"#, "field 'targetID'"),
        (r#"{"$type":"list","elements":[{"value":1}]}"#, "elements.0: '$type' is missing"),
        ("null", "expected an object"),
    ] {
        let text = format!(r#"{{"$type":"updateComponent","messageId":"1","data":{{"members":{{"M":{member}}}}}}}"#);
        let error = objection(&text);
        assert!(error.starts_with("data.members.M") && error.contains(cause), "{member}: {error}");
    }
    assert_eq!(objection(r#"{"$type":"removeSlot","slotId":"a"}"#), "'messageId' is missing");
    assert_eq!(objection(r#"{"$type":"removeSlot","messageId":"1","slotID":"a"}"#), "'slotId' is missing");
    assert_eq!(objection(r#"{"$type":"dance","messageId":"1"}"#), "unknown request 'dance'");
    for text in ["", "[]", "{}", r#"{"$type":"\ud800"}"#, r#"{"$type":"getSlot"} x"#] {
        assert!(Request::parse_strict(text).is_err(), "{text}");
    }
}

#[test]
fn a_bad_operation_is_reported_alone_with_its_ids() {
    let text = r#"{"messageId":"b","operations":[
        {"$type":"addSlot","messageId":"0","data":{"id":"s","name":{"id":"n"}}},
        {"$type":"updateSlot","messageId":"1","data":{"id":"s","name":{"id":"m"}}},
        {"$type":"requestSessionData","messageId":"2"},
        {"slotId":"s","messageId":"3","$type":"removeSlot"}
    ],"$type":"dataModelOperationBatch"}"#;
    let Ok(Received::Batch(batch)) = Request::parse_strict(text) else { panic!() };
    let [Err(add), Err(update), Err(_), Ok(last)] = &batch.body[..] else { panic!("{batch:?}") };
    assert_eq!(
        (add.message_id.as_deref(), add.ids.join(" "), update.ids.join(" ")),
        (Some("0"), "s n".into(), "m".into())
    );
    assert_eq!(last, &Envelope::new("3", Operation::RemoveSlot { slot_id: "s".into() }));
}

#[test]
fn replies_keep_unknown_members_and_ignore_unknown_fields() {
    let curve = json!({"$type": "curve", "keys": [1, 2], "id": "k"});
    let members = json!({"Curve": curve, "Size": {"value": {"x": 1}, "unit": "m", "$type": "float3"}});
    let reply = json!({"data": {"members": members, "new": 1}, "success": true, "$type": "componentData"});
    let members = Reply::parse(&reply.to_string()).unwrap().body.into_component().unwrap().members;
    assert_eq!(members["Curve"], Member::new(Content::Unknown(curve)).with_id("k"));
    assert_eq!(members["Size"], Vec3::X.into());
    assert_eq!(Reply::parse(r#"{"$type":"news","success":true}"#).unwrap().body, ReplyBody::Unknown);
}

#[test]
fn requests_are_terse_but_values_complete() {
    let mut slot = Slot::new("s");
    slot.set_member("parent", Content::Reference(Some("Root".into())).into()).unwrap();
    slot.set_member("isActive", false.into()).unwrap();
    slot.set_member("tag", Value::String(None).into()).unwrap();
    assert!(slot.set_member("scale", 1.0_f32.into()).is_err());
    assert_eq!(slot.members().into_keys().collect::<Vec<_>>(), ["parent", "isActive", "tag"]);
    assert_eq!(
        serde_json::to_string(&Envelope::new("1", Operation::AddSlot { data: slot })).unwrap(),
        r#"{"$type":"addSlot","data":{"id":"s","parent":{"targetId":"Root"},"isActive":{"value":false},"tag":{"value":null}},"messageId":"1"}"#
    );
}

#[test]
fn replies_may_nest_as_deeply_as_the_engine_allows() {
    let nested =
        |open: &str, close: &str, levels: usize| format!("{}{{}}{}", open.repeat(levels), close.repeat(levels));
    let slots = |levels| {
        format!(r#"{{"$type":"slotData","success":true,"data":{}}}"#, nested(r#"{"children":["#, "]}", levels))
    };
    let reply = Reply::parse(&slots(2047)).unwrap();
    assert!(Reply::parse(&serde_json::to_string(&reply.clone()).unwrap()).unwrap() == reply);
    let slot = reply.body.into_slot().unwrap();
    assert_eq!(std::iter::successors(Some(&slot), |slot| slot.children.first()).count(), 2048);
    assert!(Reply::parse(&slots(100_000)).unwrap_err().to_string().contains("4096 levels"));

    for (open, close) in [(r#"{"$type":"syncObject","members":{"M":"#, "}}"), (r#"{"$type":"new","a":["#, "]}")] {
        let member = nested(open, close, 2040);
        let text = format!(r#"{{"$type":"componentData","success":true,"data":{{"members":{{"M":{member}}}}}}}"#);
        assert!(Reply::parse(&text).unwrap().success);
    }
}
