//! Decides whether the value of a secret's name is a secret, or is plainly code, a path or a placeholder.

use super::names::{Secrecy, has, is_number, mentions_secret, secrecy, words};

pub const PLACEHOLDER_START: &str = "[SECRET:";

/// How a value is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// In quotes, or between tags.
    Quoted,
    /// Unquoted, where only data can appear: `NAME=value`, `--name value`, `;name=value`.
    Data,
    /// Unquoted, on a line with only the name and the value. This could be YAML or code.
    Line,
    /// Unquoted, anywhere else.
    Code,
}

const MIN_LENGTH: usize = 4;
/// Dummy passwords that examples use.
const DUMMY_VALUES: &str = "password pass passwd pwd secret token key apikey x-oauth-basic changeme changeit changethis todo \
    string value text";
const PLACEHOLDER_WORDS: &str = "your here example placeholder dummy redacted replace changeme insert fake sample";
/// Keywords of programming languages and of common settings.
const KEYWORDS: &str = "true false null nil none undefined empty required optional read write inherit include omit str \
    string bytes text char bool boolean int integer number any unknown object void self this await async yield new \
    function func lambda return hidden enabled disabled auto always never basic bearer";
const PROSE: &str = "a an the is are was be to of in on or and for from with not no must should can will if as it that \
    this option flag argument";
/// Algorithms and formats whose number is part of their name.
const TERMS: &str = "ed25519 x25519 curve25519 ed448 x448 secp256 secp384 p256 p384 p521 k256 sha1 sha256 sha384 sha512 \
    aes128 aes256 rsa2048 rsa4096 hs256 rs256 es256 chacha20 poly1305 argon2 pbkdf2 pkcs1 pkcs8 pkcs12 x509 base32 \
    base58 base64 utf8 utf16 uint8 oauth1 oauth2 bip32 bip39";
/// Common endings of type names.
const TYPE_ENDINGS: &str = "key keypair pair secret password token hash string bytes array buffer scalar credentials";
/// Common prefixes of CSS classes.
const STYLES: &str = "text bg border ring fill stroke font icon fa mdi btn col";
/// Before `secret`, these words show that the value is the name of a Kubernetes object.
const OF_OBJECTS: &str = "existing pull tls external";
const EXTENSIONS: &str =
    "pem key crt cer p12 pfx jks json txt yml yaml toml xml env pub gpg asc html js ts py rb go md";

pub fn is_secret(name: &str, secrecy: Secrecy, value: &str, form: Form) -> bool {
    if value.len() < MIN_LENGTH || is_placeholder(value) || is_path(value) || is_version(value) {
        return false;
    }
    let is_code = form != Form::Quoted && is_expression(value, form)
        || form == Form::Code && is_type_name(value)
        || is_reference(name, value);
    match secrecy {
        _ if is_code => false,
        Secrecy::Possible => value.len() >= 20 && is_random(value),
        _ if is_random(value) => true,
        _ if value.contains(' ') => secrecy == Secrecy::Certain && !is_prose(value),
        _ if value.split('|').any(|part| has(KEYWORDS, part)) || is_name_of_secret(name, value) => false,
        Secrecy::Likely if form == Form::Data => has_digit(value) || is_capitals(name),
        Secrecy::Likely => value.len() >= 8 && is_more_than_a_name(value, form),
        Secrecy::Certain => match form {
            Form::Quoted | Form::Data => true,
            Form::Line if is_capitals(name) => !is_capitals(value) && !is_type(value),
            Form::Line => !is_variable(value) || is_more_than_a_name(value, form),
            Form::Code => value.len() >= 6 && is_more_than_a_name(value, form),
        },
    }
}

pub fn is_placeholder(value: &str) -> bool {
    let is_name = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.: ".contains(&byte));
    let encloses = |open, close| {
        let inner = value.split_once(open).and_then(|(_, rest)| rest.split_once(close));
        inner.is_some_and(|(inner, _)| is_name(inner) && !is_random(inner))
    };
    let variable = value.strip_prefix(['$', '%', '@']).map(|rest| rest.trim_end_matches('%'));
    ["${", "{{", "#{", "$(", "%(", "<%", PLACEHOLDER_START, "...", "…", "***", "xxxx", "XXXX"]
        .iter()
        .any(|it| value.contains(it))
        || value.starts_with(['<', '{', '[']) && !is_random(value)
        || encloses('{', '}') && !is_random(value)
        || variable.is_some_and(|name| name.split(['.', '-', ':']).all(is_identifier) || name == "s")
        || !value.contains(char::is_alphanumeric)
        || value.len() >= 8 && value.bytes().all(|byte| value.as_bytes().starts_with(&[byte]))
        || has(DUMMY_VALUES, value)
        || words(value).any(|word| has(PLACEHOLDER_WORDS, word)) && !is_random(value)
        || has("change-me change_me", value)
}

/// Whether the value is random and not spelt like a name. This test is for places where names outnumber secrets.
pub fn is_opaque(value: &str) -> bool {
    let is_of_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    value.len() >= 12 && value.bytes().all(is_of_base64) && is_random(value) && !is_type_name(value)
}

/// Whether the value is long and keeps changing between capitals, small letters and digits, which names rarely do.
pub fn is_generated(value: &str) -> bool {
    value.len() >= 20 && has_digit(value) && words(value).count() * 3 >= value.len()
}

fn is_type_name(value: &str) -> bool {
    let is_ending = |word: &str| word.starts_with(|c: char| c.is_ascii_uppercase()) && has(TYPE_ENDINGS, word);
    value.bytes().all(|byte| byte.is_ascii_alphanumeric()) && words(value).last().is_some_and(is_ending)
}

/// Whether the value is only a reference: Docker's `id=npmrc,src=.npmrc`, a checksum, a Kubernetes object, a CSS class.
fn is_reference(name: &str, value: &str) -> bool {
    let is_dashed = value.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    let is_object = words(name).zip(words(name).skip(1)).any(|(a, b)| has(OF_OBJECTS, a) && has("secret secrets", b));
    value.split_once('=').is_some_and(|(key, _)| has("id type src source name env", key))
        || ["sha256-", "sha384-", "sha512-"].iter().any(|hash| value.starts_with(hash))
        || is_dashed && !is_opaque(value) && is_object
        || is_dashed && !is_random(value) && value.split_once('-').is_some_and(|(first, _)| has(STYLES, first))
}

fn is_version(value: &str) -> bool {
    value.contains('.')
        && value.trim_start_matches(['^', '~', '>', '=', 'v']).split('.').all(|part| part.len() < 4 && is_number(part))
}

fn is_path(value: &str) -> bool {
    let has_extension = value.rsplit_once('.').is_some_and(|(_, extension)| has(EXTENSIONS, extension));
    let is_rooted = ["/", "./", "../", "~/", "urn:", "arn:"].iter().any(|start| value.starts_with(start))
        || value.get(1..3) == Some(":\\");
    let is_plain = |word: &str| is_word(word) || word.len() <= 2;
    let is_relative = value.contains('/')
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/_-.".contains(&byte))
        && words(value).all(is_plain)
        && in_words(value) * 3 >= value.len() * 2;
    // Base64 has slashes too.
    has_extension || is_relative || value.contains("://") || is_rooted && !value.split(['/', '\\', ':']).any(is_random)
}

/// Whether an unquoted value is code, such as a call, a member access or a reference.
fn is_expression(value: &str, form: Form) -> bool {
    let is_operator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let head = value.split(|c| is_operator(c) && !".:$@&*!?->".contains(c)).next().unwrap_or_default();
    let is_call = value[head.len()..].starts_with(['(', '[', '<', '{', '\\']);
    let is_member =
        ["::", "->", "."].iter().any(|mark| head.contains(mark)) && !head.starts_with(|c: char| c.is_ascii_digit());
    let has_sign = value.starts_with(|c| is_operator(c) && c != '+' && c != '/');
    let has_random_part = value.split(is_operator).any(|part| part.len() >= 12 && is_random(part));
    match form {
        Form::Data | Form::Line => {
            (is_call || is_member || has_sign && is_identifier(value.trim_start_matches(is_operator)))
                && !is_random(value)
        }
        _ => is_call || (is_member || has_sign) && !has_random_part,
    }
}

/// Whether the value is itself a name: `"access_token"` for `ACCESS_TOKEN`, or a variable's or header's name.
fn is_name_of_secret(name: &str, value: &str) -> bool {
    let is_repeated = words(value).all(|word| words(name).any(|own| own.eq_ignore_ascii_case(word)));
    let is_spelt_as_name =
        is_capitals(value) && value.contains('_') || value.starts_with("X-") || value.starts_with("x-");
    is_repeated || is_spelt_as_name && mentions_secret(value)
}

pub fn is_small_word(word: &str) -> bool {
    has(PROSE, word)
}

/// Whether the value is a message or a label rather than a passphrase.
fn is_prose(value: &str) -> bool {
    value.starts_with(|c: char| !c.is_ascii_lowercase())
        || value.contains(|c: char| !c.is_ascii_alphanumeric() && c != ' ')
        || value.split(' ').any(|word| is_small_word(word) || secrecy(word).is_some())
}

/// Whether the value is spelt like a variable or a type, rather than as one plain word.
fn is_variable(value: &str) -> bool {
    is_identifier(value) && (words(value).nth(1).is_some() || value.starts_with(|c: char| c.is_ascii_uppercase()))
}

fn is_identifier(value: &str) -> bool {
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit());
    value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && (value.contains('_') || is_capitals(stem) && !has_digit(stem) || in_words(stem) * 10 >= stem.len() * 9)
}

fn is_type(value: &str) -> bool {
    words(value).last().is_some_and(|word| has(KEYWORDS, word))
}

/// True for `hunter2` and `p@ss!`, but not for `password2`, `sha256_hex` or `Base64String`.
fn is_more_than_a_name(value: &str, form: Form) -> bool {
    let last = words(value).last().unwrap_or_default();
    let is_counted = last.len() == 1 && (mentions_secret(value) || words(value).nth(2).is_some());
    let ends_in_number = is_number(last) && !is_counted && !value.contains('_') && !is_number(value);
    let is_sized_type =
        words(value).next().is_some_and(|word| has("int uint float bytes base sha utf vec", word)) || has(TERMS, value);
    let mixes = words(value).filter(|word| is_number(word)).count() > 1 && form == Form::Quoted;
    (ends_in_number || mixes) && !is_sized_type || value.contains(['!', '@', '#', '$', '%', '^']) && has_digit(value)
}

fn has_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
}

fn is_capitals(name: &str) -> bool {
    !name.bytes().any(|byte| byte.is_ascii_lowercase()) && name.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// Whether the value looks random. Names consist of pronounceable words, and random text mostly does not.
pub fn is_random(value: &str) -> bool {
    let length = value.bytes().filter(u8::is_ascii_alphanumeric).count();
    if length < 8 || value.contains(' ') {
        return false;
    }
    // The letters between many numbers are often pronounceable by chance.
    let is_jumbled = |part: &str| {
        let numbers = words(part).filter(|word| is_number(word)).count();
        let is_one_case = is_capitals(part) || !part.bytes().any(|byte| byte.is_ascii_uppercase());
        part.len() >= 12 && numbers >= 3
            || is_one_case && (part.len() >= 12 && numbers >= 2 || part.len() >= 20 && numbers >= 1)
    };
    let separators = value.bytes().filter(|byte| b"_-./".contains(byte)).count();
    // The parts between many separators are too short to judge.
    let is_divided =
        separators * 5 > length || separators > 0 && value.bytes().all(|it| it.is_ascii_lowercase() || it == b'_');
    let has_letter = value.bytes().any(|byte| byte.is_ascii_alphabetic());
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_jumbled)
        || (has_letter || length >= 16) && !is_divided && in_words(value) * 5 < length * 3
}

/// How many of the value's characters are in pronounceable words or known terms.
fn in_words(value: &str) -> usize {
    let mut count = 0;
    let mut previous = "";
    for word in words(value) {
        if is_word(word) {
            count += word.len();
        } else if is_number(word) && has(TERMS, &format!("{previous}{word}")) {
            count += word.len() + if is_word(previous) { 0 } else { previous.len() };
        }
        previous = word;
    }
    count
}

fn is_word(word: &str) -> bool {
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    let bytes = word.as_bytes();
    let is_pronounceable = (3..=20).contains(&bytes.len())
        && bytes.iter().filter(|byte| is_vowel(byte)).count() * 6 >= bytes.len()
        && bytes.split(is_vowel).all(|consonants| consonants.len() <= 4);
    is_pronounceable
        || has(
            "id to of in on or as by is db pw pwd jwt jwk str cfg ctx http https url tls ssl ssh sql xml csrf smtp",
            word,
        )
}
