const ENTRY = "ornament";

fn convert(source, context) {
    let speed = source.degrees_per_second;
    context.add("spinner", "Spinner", #{ _target: context.slot.member("rotation"), _speed: [speed / 2.0, speed, 0] });
}
