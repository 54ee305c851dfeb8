use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use resobridge_bindings_gen::{dump, generate};
use resobridge_link::{Client, Timeouts};

use crate::{check, in_crate};

struct ReferenceWorld(Child);

impl Drop for ReferenceWorld {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn a_dump_of_the_reference_world_is_the_committed_schema_and_gives_the_committed_bindings() {
    let script = in_crate("../../shared/reference/server.py");
    let mut world =
        ReferenceWorld(Command::new("python3").arg("-B").arg(script).stdout(Stdio::piped()).spawn().unwrap());
    let url = BufReader::new(world.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let client = Client::connect(&url.parse().unwrap(), &Timeouts::default()).await.unwrap();

    let dumped = dump(&client).await.unwrap();
    assert_eq!(dumped.warnings, [""; 0]);
    let (text, committed) = (dumped.schema.to_string(), include_str!("../../../crates/bindings/resonite.schema"));
    assert_eq!(text.lines().zip(committed.lines()).find(|(new, old)| new != old), None);
    assert_eq!(text.len(), committed.len());
    generate(&dumped.schema, &check(&in_crate("../crates/bindings/src/engine"))).unwrap();
}
