//! Generates bindings without the command line: `generate SCHEMA FOLDER [--check] [COMPONENT...]`.

use std::error::Error;
use std::{env, fs};

use resobridge_bindings_gen::{Options, generate};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let (schema, out) = arguments.next().zip(arguments.next()).ok_or("expected a schema file and a folder")?;
    let mut options = Options::new(out);
    options.components = arguments.collect();
    options.check = options.components.extract_if(.., |argument| argument == "--check").count() > 0;
    let generated = generate(&fs::read_to_string(schema)?.parse()?, &options).map_err(|error| error.to_string())?;
    println!("{generated:#?}");
    Ok(())
}
