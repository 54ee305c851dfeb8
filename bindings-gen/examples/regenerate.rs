//! Dumps a schema or generates bindings without the command line.

use std::error::Error;
use std::{env, fs};

use resobridge_bindings_gen::{Options, dump, generate};
use resobridge_link::{Client, Timeouts};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match &arguments[..] {
        [verb, url, file] if verb == "dump" => {
            let dumped = dump(&Client::connect(&url.parse()?, &Timeouts::default()).await?).await?;
            dumped.warnings.iter().for_each(|warning| eprintln!("{warning}"));
            fs::write(file, dumped.schema.to_string())?;
        }
        [verb, file, folder, components @ ..] if verb == "generate" => {
            let mut options = Options::new(folder);
            options.components = components.to_vec();
            println!("{:#?}", generate(&fs::read_to_string(file)?.parse()?, &options)?);
        }
        _ => return Err("expected `dump URL FILE` or `generate FILE FOLDER [COMPONENT...]`".into()),
    }
    Ok(())
}
