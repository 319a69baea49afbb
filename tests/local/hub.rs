//! Downloads, from a stand-in for the Hugging Face hub.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::tiny::{Folder, TINY};
use super::{answer, ask};
use crate::support::{Request, Response, Sandbox, Server};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// Has one repository. Like the real one, it sends those who want a file on to another server.
struct Hub {
    api: Server,
    storage: Server,
}

impl Hub {
    fn with(repository: &'static str, folder: Folder) -> Self {
        Self::serving(repository, folder, |_, bytes| file(200, bytes))
    }

    fn serving(
        repository: &'static str,
        folder: Folder,
        serve: impl Fn(&Request, &[u8]) -> Response + Send + Sync + 'static,
    ) -> Self {
        let sha256 = |bytes| Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        let files = folder.iter().map(|(name, bytes)| json!({"rfilename": name, "lfs": {"sha256": sha256(bytes)}}));
        let listing = json!({"sha": COMMIT, "siblings": files.collect::<Vec<_>>()});
        let storage = Server::start(move |request| serve(request, &folder[&request.path[1..]]));
        let storage_url = storage.url().to_owned();
        let api = Server::start(move |request| {
            if let Some(name) = request.path.strip_prefix(&format!("/{repository}/resolve/{COMMIT}/")) {
                file(302, &[]).header("Location", &format!("{storage_url}/{name}"))
            } else if request.path.starts_with(&format!("/api/models/{repository}/revision/main")) {
                Response::json(200, listing.clone())
            } else {
                Response::json(401, json!({"error": "Invalid username or password."}))
            }
        });
        Self { api, storage }
    }

    fn sandbox(&self) -> Sandbox {
        Sandbox::new().env("HF_ENDPOINT", self.api.url())
    }

    fn downloads(&self) -> Vec<String> {
        self.storage.requests().into_iter().map(|request| request.path).collect()
    }
}

fn file(status: u16, bytes: &[u8]) -> Response {
    Response::new(status, "application/octet-stream", bytes)
}

fn quantizations() -> Folder {
    Folder::from([("tiny-q8_0.gguf".into(), TINY.gguf()), ("tiny-q4_k_m.gguf".into(), b"Not wanted.".into())])
}

#[test]
fn a_model_is_downloaded_once_into_the_shared_cache() {
    let hub = Hub::with("acme/tiny", TINY.safetensors());
    let sandbox = hub.sandbox();
    answer(ask(&sandbox, "local/acme/tiny"));
    let snapshot = sandbox.home().join(".cache/huggingface/hub/models--acme--tiny/snapshots").join(COMMIT);
    assert!(TINY.safetensors().keys().all(|name| snapshot.join(name).is_file()));
    let requests = hub.api.requests().len();
    answer(ask(&sandbox, "local/acme/tiny"));
    assert_eq!(hub.api.requests().len(), requests);
}

#[test]
fn the_token_goes_to_the_hub_and_no_further() {
    let hub = Hub::with("acme/tiny", quantizations());
    answer(ask(&hub.sandbox().env("HF_TOKEN", "hf_test"), "local/acme/tiny:Q8_0"));
    assert_eq!(hub.downloads(), ["/tiny-q8_0.gguf"]);
    assert!(hub.api.requests().iter().all(|request| request.header("authorization") == Some("Bearer hf_test")));
    assert_eq!(hub.storage.requests()[0].header("authorization"), None);
}

#[test]
fn a_broken_download_goes_on_where_it_stopped_or_starts_again() {
    for takes_ranges in [true, false] {
        let hub = Hub::serving("acme/tiny", quantizations(), move |request, bytes| match request.header("range") {
            None => file(200, bytes).cut_after(1000),
            Some("bytes=1000-") if takes_ranges => file(206, &bytes[1000..]),
            Some(_) => file(200, bytes),
        });
        answer(ask(&hub.sandbox(), "local/acme/tiny:tiny-q8_0.gguf"));
        assert_eq!(hub.storage.requests().last().unwrap().header("range"), Some("bytes=1000-"));
    }
}

#[test]
fn a_damaged_download_is_not_kept() {
    let mended = AtomicBool::new(false);
    let hub = Hub::serving("acme/tiny", quantizations(), move |_, bytes| {
        file(200, if mended.swap(true, Relaxed) { bytes } else { &bytes[1..] })
    });
    let sandbox = hub.sandbox();
    ask(&sandbox, "local/acme/tiny:Q8_0").exits(4).prints_error("arrived damaged");
    answer(ask(&sandbox, "local/acme/tiny:Q8_0"));
}

#[test]
fn two_processes_share_one_download() {
    let hub = Hub::with("acme/tiny", TINY.safetensors());
    let shared = tempfile::tempdir().unwrap();
    let run = || answer(ask(&hub.sandbox().env("HF_HOME", shared.path().to_str().unwrap()), "local/acme/tiny"));
    thread::scope(|scope| {
        let other = scope.spawn(run);
        assert_eq!(run(), other.join().unwrap());
    });
    assert_eq!(hub.downloads().len(), TINY.safetensors().len());
}

#[test]
fn the_default_falls_back_to_what_can_be_had_and_the_report_names_it() {
    let hub = Hub::with("HuggingFaceTB/SmolLM2-135M-Instruct", TINY.safetensors());
    let used = "local/HuggingFaceTB/SmolLM2-135M-Instruct";
    let sandbox = hub.sandbox();
    ask(&sandbox, "local").exits(0).prints_error(&format!("falling back to {used}")).prints(used);
    let requests = hub.api.requests().len();
    ask(&sandbox.env("HF_HUB_OFFLINE", "1"), "local").exits(0).prints(used);
    assert_eq!(hub.api.requests().len(), requests);
}

#[test]
fn a_model_that_cannot_be_had_says_what_to_do() {
    let hub = Hub::with("acme/tiny", quantizations());
    ask(&hub.sandbox(), "local/acme/other").exits(4).prints_error("HF_TOKEN");
    ask(&hub.sandbox(), "local/acme/tiny:Q2_K").exits(2).prints_error("tiny-q8_0.gguf");
    ask(&hub.sandbox(), "local").exits(4).prints_error("no default model can be had");
    ask(&hub.sandbox().env("HF_HUB_OFFLINE", "1"), "local/acme/tiny").exits(2).prints_error("HF_HUB_OFFLINE");
    assert!(hub.downloads().is_empty());
}
