// Makes a node spin. It runs for each node that has data of this name: a
// `[node.data.__NAME__]` table in a scene file, or a custom property in a model.
const ENTRY = "__NAME__";

// The kinds of component on the same node that must not be converted, such as "MeshRenderer".
const SUPPRESSES = [];

fn convert(source, context) {
    let speed = if type_of(source) == "map" { source.get("speed", 45) } else { source };

    // `resobridge types show Spinner` lists the members.
    context.add("__NAME__", "Spinner", #{
        _target: context.slot.member("rotation"),
        _offset: context.node.rotation,
        _speed: [0, speed, 0],
    });
}
