//! Rates how likely a name, such as `DB_PASSWORD`, is to hold a secret.

/// How surely a name stands for a secret, least sure first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// `stripe_key`, `token_for_ci`: only a long random value is a secret.
    Possible,
    /// `token`, `credentials`: any value other than plain words is a secret.
    Likely,
    /// `DB_PASSWORD`, `apiKey`: any value is a secret.
    Certain,
}

/// Each of these lists is a string of space-separated words.
const PASSWORDS: &str = "password passwd passphrase passcode secret apikey secretkey accesskey authtoken apitoken \
    storepass keypass";
const BEFORE_KEY: &str = "api access account app application auth client consumer decryption deploy encrypt encryption \
    hmac jwt license licence master private secret service shared signing subscription admin aes";
const BEFORE_PASS: &str = "db database admin user root smtp mail email mysql pg postgres redis ftp ssh ldap auth proxy \
    store key rabbitmq mongo default login";
const BEFORE_TOKEN: &str = "api access auth bearer refresh session secret private personal bot app admin oauth github \
    gh gitlab slack npm vault deploy service security client jwt webhook";
/// Words that do not change the meaning of the word before them.
const QUALIFIERS: &str = "value val string str text plain raw base b hex prod production dev test staging live old new \
    default secret confirmation confirm v";
/// Words that show that the value only describes a secret.
const DESCRIBING: &str = "name names id ids path file filename dir url uri endpoint type kind length len size count field \
    label header param prefix suffix pattern regex format alg algorithm method version ref env var variable arn hint \
    chars alphabet error message audience issuer fingerprint thumbprint address commit sha";
/// After these words, the name is usually that of an action, a page or a message.
const ACTIONS: &str = "change reset forgot update show hide toggle enter validate verify missing";
/// Words that show that the value is a flag, a number, or public.
const NOT_SECRET: &str = "public publishable pub primary foreign max min num is has no";

pub fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

pub fn secrecy(name: &str) -> Option<Secrecy> {
    // In `object.field`, the object's name says nothing about the field.
    let field = name.rsplit('.').next().unwrap_or(name);
    let all: Vec<&str> = words(name).filter(|word| !is_number(word)).collect();
    let at = (0..all.len()).rfind(|&at| of_word(&all[..at], all[at]).is_some())?;
    let before = &all[..at];
    let after = &all[at + 1..];
    let is_denied = before.last().into_iter().copied().chain(words(field).next()).any(|word| has(NOT_SECRET, word));
    if is_denied || after.iter().any(|word| has(DESCRIBING, word)) {
        return None;
    }
    let secrecy = of_word(before, all[at])?;
    let secrecy =
        if before.last().is_some_and(|word| has(ACTIONS, word)) { secrecy.min(Secrecy::Likely) } else { secrecy };
    Some(if after.iter().all(|word| has(QUALIFIERS, word)) { secrecy } else { Secrecy::Possible })
}

fn of_word(before: &[&str], word: &str) -> Option<Secrecy> {
    let follows = |list| before.last().is_some_and(|last| has(list, last));
    let word = word.to_ascii_lowercase();
    Some(match word.as_str() {
        // `PGPASSWORD` and `dbpassword` have no word boundary.
        _ if PASSWORDS.split(' ').any(|known| word.ends_with(known)) => Secrecy::Certain,
        "key" if follows(BEFORE_KEY) => Secrecy::Certain,
        "pass" | "pwd" | "pw" if follows(BEFORE_PASS) => Secrecy::Certain,
        "token" if follows(BEFORE_TOKEN) => Secrecy::Certain,
        "pass" | "pwd" | "pw" | "credential" | "credentials" | "creds" | "authorization" | "auth" => Secrecy::Likely,
        _ if word.ends_with("token") => Secrecy::Likely,
        "keys" if follows(BEFORE_KEY) => Secrecy::Likely,
        "tokens" if follows(BEFORE_TOKEN) => Secrecy::Likely,
        "secrets" | "passwords" | "apikeys" => Secrecy::Likely,
        "key" | "keys" | "tokens" => Secrecy::Possible,
        _ => return None,
    })
}

pub fn mentions_secret(text: &str) -> bool {
    words(text).any(|word| of_word(&[], word).is_some())
}

pub fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// The words and numbers of a name: `parse`, `UTF`, `8`, `XML` and `Text` in `parseUTF8_XMLText`.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let bytes = rest.as_bytes();
        let run = |from: usize, class: fn(&u8) -> bool| from + bytes[from..].iter().take_while(|it| class(it)).count();
        let capitals = run(0, u8::is_ascii_uppercase);
        let end = match (capitals, run(capitals, u8::is_ascii_lowercase)) {
            (0, 0) => run(0, u8::is_ascii_digit),
            (2.., end) if end > capitals => capitals - 1,
            (_, end) => end,
        };
        let (word, after) = rest.split_at(end);
        rest = after;
        (end > 0).then_some(word)
    })
}
