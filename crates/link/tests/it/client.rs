use std::time::Duration;

use futures_util::{FutureExt, SinkExt, future::join_all};
use resobridge_link::*;
use serde_json::{Value as Json, json};
use tokio_tungstenite::tungstenite::Message;

use crate::mock::{connected, echo, remove, success};

fn entity(id: &str) -> ReplyBody {
    ReplyBody::NewEntityId { entity_id: id.into() }
}

fn texture(width: u32) -> (Import, Bytes) {
    let pixels: Vec<u8> = (0..=250).collect::<Vec<u8>>().repeat(width as usize * 4 / 251 + 1);
    let import = Import::Texture2DRawData { width, height: 1, color_profile: ColorProfile::Srgb };
    (import, Bytes::from(pixels).slice(..width as usize * 4))
}

fn upload(client: &Client, width: u32) -> tokio::task::JoinHandle<Result<String, Error>> {
    let (client, (import, payload)) = (client.clone(), texture(width));
    tokio::spawn(async move { client.import("uploading", import, payload).await })
}

fn asset(request: &Json) -> Json {
    success(request, json!({"$type": "assetData", "assetURL": format!("local://{}", request["width"])}))
}

#[tokio::test]
async fn replies_are_matched_by_id_and_strays_are_survived() {
    let (client, mut peer) = connected(|_| {}).await;
    let (a, b, ()) = tokio::join!(client.request("a", remove("a")), client.request("b", remove("b")), async {
        let (first, second) = (peer.request().await, peer.request().await);
        peer.send("not JSON").await;
        peer.send(json!({"$type": "response", "sourceMessageId": null, "success": false})).await;
        peer.send(json!({"$type": "response", "sourceMessageId": "other", "success": true})).await;
        peer.0.send(Message::binary(vec![1])).await.unwrap();
        peer.send(echo(&second)).await;
        peer.send(echo(&first)).await;
    });
    assert_eq!((a, b), (Ok(entity("a")), Ok(entity("b"))));
}

#[tokio::test]
async fn a_failure_is_a_refusal_whatever_its_type() {
    let (client, mut peer) = connected(|_| {}).await;
    for kind in ["response", "slotData"] {
        let (result, ()) = tokio::join!(client.request("tidying", remove("x")), async {
            let id = peer.request().await["messageId"].take();
            let error = "Slot with ID 'x' not found.";
            peer.send(
                json!({"$type": kind, "data": null, "sourceMessageId": id, "success": false, "errorInfo": error}),
            )
            .await;
        });
        assert_eq!(result.unwrap_err().refusal().unwrap().missing_id(), Some("x"));
    }
    assert!(!Refusal::new("ID 'x' is already in use").is_not_found());
    assert!(!Refusal::new("Member 'x' not found").is_not_found());
}

#[tokio::test]
async fn every_operation_of_a_batch_gets_its_own_outcome() {
    let (client, mut peer) = connected(|_| {}).await;
    let get = |id: &str| Operation::GetSlot { slot_id: id.into(), depth: -1, include_component_data: false };
    let members = [("Light".into(), Field::Harmonics(vec![1.0_f32.into()]).into())].into();
    let unsendable = Operation::UpdateComponent { data: Component::update("c", members) };
    let operations = [remove("a"), get("Root"), remove("b"), remove("c"), get("d"), get("e"), remove("f"), unsendable];

    // Not yet awaited, the batch is already on its way.
    let outcomes = client.send_batch("building", Batch::encode(&operations));
    let batch = peer.request().await;
    let [a, b, _unanswered, d, e, f] = &batch["operations"].as_array().unwrap()[..] else { panic!("{batch}") };
    let responses = json!([
        echo(f),
        {"$type": "response", "sourceMessageId": b["messageId"], "success": false, "errorInfo": "No."},
        {"$type": "response", "sourceMessageId": null, "success": true},
        success(d, json!({"$type": "slotData", "data": null})),
        success(e, json!({"$type": "response"})),
        echo(a),
    ]);
    peer.send(success(&batch, json!({"$type": "batchResponse", "responses": responses}))).await;

    let outcomes = outcomes.await.unwrap();
    assert_eq!((outcomes.len(), &outcomes[0], &outcomes[6]), (8, &Ok(entity("a")), &Ok(entity("f"))));
    let refusals = [(1, "whole world"), (2, "No."), (3, "not answer"), (4, "'data'"), (5, "lacks"), (7, "not 1")];
    for (index, words) in refusals {
        assert!(outcomes[index].as_ref().unwrap_err().message().contains(words), "{:?}", outcomes[index]);
    }
}

#[tokio::test]
async fn long_batches_are_split_and_null_responses_are_not_success() {
    let (client, mut peer) = connected(|_| {}).await;
    let operations = vec![remove("a"); 5001];
    assert!(matches!(client.send_batch("building", Batch::encode(&operations)).await, Err(Error::Invalid { .. })));
    assert_eq!(client.batch("building", Vec::new()).await, Ok(Vec::new()));
    let (outcomes, ()) = tokio::join!(client.batch("building", operations), async {
        for count in [5000, 1] {
            let batch = peer.request().await;
            assert_eq!(batch["operations"].as_array().unwrap().len(), count);
            peer.send(success(&batch, json!({"$type": "batchResponse", "responses": null}))).await;
        }
    });
    assert_eq!(outcomes.unwrap().iter().filter(|outcome| outcome.is_err()).count(), 5001);
}

#[tokio::test]
async fn a_timeout_names_the_step_and_leaves_the_connection_open() {
    let (client, _peer) = connected(|timeouts| timeouts.request = Duration::from_millis(50)).await;
    let error = client.request("reading the scene", remove("a")).await.unwrap_err();
    assert!(error.to_string().contains("within 50ms while reading the scene"), "{error}");
    assert!(!client.is_closed());
}

#[tokio::test]
async fn waiting_behind_older_requests_is_not_a_timeout() {
    let (client, mut peer) = connected(|_| {}).await;
    let mut replies = Box::pin(join_all(["a", "b"].map(|id| client.request("reading", remove(id)))));
    assert!(replies.as_mut().now_or_never().is_none());
    let requests = [peer.request().await, peer.request().await];
    for request in &requests {
        // 40 s each, against a limit of 60 s.
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(40)).await;
        tokio::time::resume();
        assert!(replies.as_mut().now_or_never().is_none());
        peer.send(echo(request)).await;
        // The pong shows that the reply has been read.
        peer.0.send(Message::Ping("".into())).await.unwrap();
        assert!(peer.message().await.is_pong());
    }
    assert_eq!(replies.await, [Ok(entity("a")), Ok(entity("b"))]);
}

#[tokio::test]
async fn a_lost_connection_fails_requests_in_flight_and_later_ones() {
    let (client, mut peer) = connected(|_| {}).await;
    let (result, _) = tokio::join!(client.request("moving", remove("a")), async move { peer.request().await });
    assert!(matches!(result, Err(Error::Disconnected { step, cause }) if step == "moving" && !cause.is_empty()));
    assert!(matches!(client.closed().await, Error::Disconnected { .. }));
    assert!(matches!(client.request("moving", remove("a")).await, Err(Error::Disconnected { .. })));
}

#[tokio::test]
async fn dropping_the_last_clone_closes_politely() {
    let (client, mut peer) = connected(|_| {}).await;
    drop(client);
    assert!(peer.message().await.is_close());
}

#[tokio::test]
async fn imports_take_turns_even_when_one_is_abandoned() {
    let (client, mut peer) = connected(|_| {}).await;
    let first = upload(&client, 600_000);
    let request = peer.request().await;
    first.abort();
    let second = upload(&client, 2);
    tokio::task::yield_now().await;
    let edit = client.send_batch("editing", Batch::encode(&[remove("a")]));

    assert!(peer.message().await == Message::Binary(texture(600_000).1));
    assert_eq!(peer.request().await["$type"], "dataModelOperationBatch", "an edit does not wait for an import's reply");
    drop(edit);
    peer.send(asset(&request)).await;
    let request = peer.request().await;
    assert_eq!(peer.message().await, Message::Binary(texture(2).1));
    peer.send(asset(&request)).await;
    assert_eq!(second.await.unwrap().unwrap(), "local://2");
}

#[tokio::test]
async fn an_unanswered_import_ends_the_connection() {
    let (client, mut peer) = connected(|timeouts| {
        (timeouts.import, timeouts.per_mebibyte) = (Duration::from_millis(10), Duration::from_millis(7));
    })
    .await;
    let (result, _) = tokio::join!(upload(&client, 1 << 19), async { (peer.request().await, peer.message().await) });
    assert_eq!(result.unwrap(), Err(Error::Timeout { step: "uploading".into(), limit: Duration::from_millis(24) }));
    assert!(matches!(upload(&client, 1).await.unwrap(), Err(Error::Disconnected { .. })));
}

#[tokio::test]
async fn a_payload_of_the_wrong_size_is_not_sent() {
    let (client, mut peer) = connected(|_| {}).await;
    let error = client.import("uploading", texture(2).0, texture(1).1).await.unwrap_err();
    assert!(error.to_string().contains("has 4 bytes, but it describes 8"), "{error}");
    assert!(matches!(client.request("uploading", texture(2).0).await, Err(Error::Invalid { .. })));
    let _next = client.send_batch("editing", Batch::encode(&[remove("a")]));
    assert_eq!(peer.request().await["$type"], "dataModelOperationBatch");
}

#[tokio::test]
async fn a_world_that_stops_reading_is_a_timeout() {
    let (client, _peer) = connected(|timeouts| timeouts.request = Duration::from_millis(100)).await;
    assert!(matches!(upload(&client, 16 << 20).await.unwrap(), Err(Error::Timeout { .. })));
    assert!(client.is_closed());
}

#[tokio::test]
async fn a_huge_reply_is_read_while_a_payload_is_being_written() {
    let (client, mut peer) = connected(|_| {}).await;
    let outcomes = client.send_batch("reading", Batch::encode(&[remove("a")]));
    let batch = peer.request().await;
    let _upload = upload(&client, 8 << 20);
    peer.request().await;

    // The payload is never read, so the writer is stuck. The reply is past tungstenite's usual limits.
    let reply = success(&batch, json!({"$type": "batchResponse", "responses": [echo(&batch["operations"][0])]}));
    peer.send(reply.to_string().replacen('{', &format!("{{\"padding\":\"{}\",", "x".repeat(65 << 20)), 1)).await;
    assert_eq!(outcomes.await, Ok(vec![Ok(entity("a"))]));
}
