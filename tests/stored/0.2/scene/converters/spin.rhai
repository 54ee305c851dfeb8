const ENTRY = "spin";

fn convert(source, context) {
    context.add("spinner", "Spinner", #{
        _target: context.slot.member("rotation"),
        _offset: context.node.rotation,
        _speed: [0, 0, source.get("speed", 45)],
    });
}
