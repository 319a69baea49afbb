//! A seeded mutation fuzzer. Each parser's samples and invariants are in a `fuzz.rs` beside it.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use fastrand::Rng;
use serde_json::{Value as Json, json};

/// An input that takes this long counts as a hang.
const TIMEOUT: Duration = Duration::from_secs(60);
/// The same stack size as the main thread.
const STACK_BYTES: usize = 8 << 20;
const MAX_INPUT_BYTES: usize = 16 << 10;
const MAX_SAMPLES: usize = 500;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\r\n", "\r", "\t", " ", "\0", "\u{1b}", "\u{85}", "\u{a0}", "\u{2028}", "\u{202e}", "\u{feff}", "é", "İ", "文", "🦀",
    "\"", "\"\"\"", "'", "`", "\\", "\\\n", "\\u{d800}", "#", "{", "}", "[", "]", "(", ")", "<", "{{", "}}", "{%", "%}", "{}",
    ";", ",", ":", "=", ".", "..", "/", "/-", "//", "/*", "*/", "-", "+", "@", "$", "|", "?", "*", "%", "~", "^",
    "0", "1", "-1", "1.5", "1e999", "4294967295", "9223372036854775807", "18446744073709551616", "#null", "#true", "none",
];

/// Calls `check` with mutations of the samples: `quick` of them, or as many as fit in `MOOT_FUZZ_SECONDS`.
///
/// `check` panics if an invariant is broken, and returns whether the parser accepted the input. Some accepted inputs
/// become samples too, so that mutations add up.
pub fn run(
    name: &str,
    quick: usize,
    samples: impl IntoIterator<Item = impl Into<Vec<u8>>>,
    mut check: impl FnMut(&[u8], &mut Rng) -> bool + Send + 'static,
) {
    let setting = |name| env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let seconds = setting("MOOT_FUZZ_SECONDS");
    let seed = setting("MOOT_FUZZ_SEED").unwrap_or(0);
    let (ask, inputs) = mpsc::channel::<(Vec<u8>, Rng)>();
    let (answer, verdicts) = mpsc::channel();
    let work = move || {
        for (input, mut rng) in inputs {
            let _ = answer.send(panic::catch_unwind(AssertUnwindSafe(|| check(&input, &mut rng))));
        }
    };
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).expect("a thread");

    let mut pool: Vec<Vec<u8>> = samples.into_iter().map(Into::into).collect();
    let mut rng = Rng::with_seed(seed);
    let started = Instant::now();
    let written = pool.len();
    let mut tried = 0;
    let mut accepted = 0;
    let mut faults = BTreeMap::new();
    while seconds.map_or(tried < quick, |seconds| started.elapsed().as_secs() < seconds) {
        let among = if rng.bool() { written } else { pool.len() };
        let mut input = pool[rng.usize(..among)].clone();
        for _ in 0..[1, 1, 2, 4][rng.usize(..4)] {
            input = mutate(&input, &pool[rng.usize(..written)], &mut rng);
        }
        tried += 1;
        ask.send((input.clone(), rng.fork())).expect("the checking thread");
        match verdicts.recv_timeout(TIMEOUT) {
            Ok(Ok(was_accepted)) => {
                accepted += usize::from(was_accepted);
                pool.extend((was_accepted && pool.len() < MAX_SAMPLES && rng.usize(..8) == 0).then_some(input));
            }
            Ok(Err(panic)) => {
                let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                let kind = text.unwrap_or_default().chars().filter(|letter| !letter.is_numeric()).take(60);
                let shortest = faults.entry(kind.collect()).or_insert_with(|| input.clone());
                if input.len() < shortest.len() {
                    *shortest = input;
                }
            }
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
                faults.insert(String::from("it hangs"), input);
                break;
            }
        }
    }
    println!("fuzzed {name}: {tried} inputs, {accepted} taken, {} kinds of fault, seed {seed}", faults.len());
    let faults = faults.iter().map(|(kind, input)| format!("\nfault: {kind:?}\ninput: \"{}\"", input.escape_ascii()));
    let faults: String = faults.collect();
    assert!(faults.is_empty(), "{faults}");
    assert!(0 < accepted && accepted < tried, "the mutations should reach both sides of the parser");
}

/// The text of the project's files under `folders` whose names end in `ending`, sorted by name.
pub fn files(folders: &[&str], ending: &str) -> Vec<String> {
    let walk = |folder: &&str| {
        ignore::WalkBuilder::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).sort_by_file_name(Ord::cmp).build()
    };
    let found = folders.iter().flat_map(walk).flatten().filter(|it| it.path().to_string_lossy().ends_with(ending));
    found.map(|file| fs::read_to_string(file.path()).expect("a text file")).collect()
}

/// The manual's code blocks that open with `fence`.
pub fn examples(fence: &str) -> Vec<String> {
    let pages = files(&["docs"], ".md");
    let blocks = pages.iter().flat_map(|page| page.split(fence).skip(1));
    blocks.filter_map(|rest| Some(rest.split_once("```")?.0.into())).collect()
}

/// Makes one mutation: of a value if the input is JSON, or else of a byte, word or line. It may copy from `other`.
pub fn mutate(input: &[u8], other: &[u8], rng: &mut Rng) -> Vec<u8> {
    if rng.usize(..4) > 0
        && let Ok(mut json @ (Json::Array(_) | Json::Object(_))) = serde_json::from_slice(input)
    {
        let mut donor = serde_json::from_slice(other).unwrap_or(Json::Null);
        mutate_json(part(&mut json, rng), part(&mut donor, rng).take(), rng);
        return json.to_string().into();
    }
    let is_end: fn(&u8) -> bool = match rng.usize(..5) {
        0 => |_| true,
        1 => |byte| !byte.is_ascii_alphanumeric(),
        2 => u8::is_ascii_whitespace,
        _ => |byte| *byte == b'\n',
    };
    let mut units: Vec<&[u8]> = input.split_inclusive(is_end).collect();
    let borrowed = rng.choice(other.split_inclusive(is_end).collect::<Vec<_>>()).unwrap_or_default();
    let piece = PIECES[rng.usize(..PIECES.len())].as_bytes();
    let byte = [rng.u8(..)];
    let Some(at) = rng.choice(0..units.len()) else { return piece.into() };
    let own = units[at];
    let elsewhere = rng.usize(..units.len());
    let (word, end) = own.split_at(own.len() - 1);
    match rng.usize(..14) {
        0 | 1 => _ = units.remove(at),
        2 | 3 => units.insert(at, piece),
        4 => _ = units.splice(at..=at, [piece, end]),
        5 => _ = units.splice(at..=at, [word, piece, end]),
        6 | 7 => units[at] = borrowed,
        8 => units.insert(at, borrowed),
        9 => units[at] = units[elsewhere],
        10 => units.swap(at, elsewhere),
        11 => units.truncate(at),
        12 => units[at] = &byte,
        _ => _ = units.splice(at..at, vec![if rng.bool() { own } else { piece }; [1, 3, 70, 300][rng.usize(..4)]]),
    }
    units.concat().into_iter().take(MAX_INPUT_BYTES.max(input.len())).collect()
}

/// Picks a random value inside `json`, preferring deep ones.
fn part<'j>(json: &'j mut Json, rng: &mut Rng) -> &'j mut Json {
    let count = json.as_array().map(Vec::len).or(json.as_object().map(|fields| fields.len())).unwrap_or(0);
    let Some(at) = rng.choice(0..count).filter(|_| rng.usize(..8) > 0) else { return json };
    let inner = match json {
        Json::Object(fields) => fields.values_mut().nth(at),
        items => items.get_mut(at),
    };
    part(inner.expect("an index within the count"), rng)
}

fn mutate_json(json: &mut Json, borrowed: Json, rng: &mut Rng) {
    let odd = json!([null, true, "", [], {}, 0, 1, -1, 1.5, 1e300, u32::MAX, i64::MIN, u64::MAX]);
    match (json, rng.usize(..4)) {
        (Json::String(text), 0..=2) => {
            *text = String::from_utf8_lossy(&mutate(text.as_bytes(), borrowed.to_string().as_bytes(), rng)).into();
        }
        (Json::Array(items), 0) => items.insert(rng.usize(..=items.len()), borrowed),
        (Json::Array(items), 1) => rng.shuffle(items),
        (Json::Object(fields), 0 | 1) => fields.retain(|_, _| rng.usize(..4) > 0),
        (json, 2) => *json = borrowed,
        (json, _) => *json = rng.choice(odd.as_array().expect("a list")).cloned().unwrap_or_default(),
    }
}
