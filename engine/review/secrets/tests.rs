//! Tests of redaction.

use proptest::collection::vec;
use proptest::proptest;
use proptest::sample::select;

use super::*;

const BASE62: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

fn random(seed: u64, length: usize, alphabet: &str) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| char::from(rng.choice(alphabet.bytes()).unwrap())).collect()
}

fn redact(text: &str) -> String {
    Secrets::default().redact(text).into_owned()
}

fn marker(which: &str) -> String {
    format!("-----{which} RSA {} KEY-----", "PRIVATE")
}

fn key_lines() -> Vec<String> {
    (0..5).map(|seed| random(seed, 64, BASE62)).chain([random(9, 22, BASE62) + "=="]).collect()
}

#[test]
fn tokens_passwords_and_assignments_are_hidden() {
    let tail = random(1, 36, BASE62);
    let cases = [
        ("x ", format!("gh{}_{tail}", 'p'), " y"),
        ("\\n", format!("gl{}-{tail}", "pat"), "."),
        ("(", format!("{}-ant-{tail}", "sk"), ")"),
        ("é ", format!("AK{}{}", "IA", random(2, 16, &BASE62[..26])), "é"),
        ("", format!("ey{0}{tail}.ey{0}{tail}.{tail}", 'J'), ""),
        ("postgres://app:", "hun@tér2".into(), "@db/main"),
        ("DB_PASSWORD=", tail.clone(), "\r\n"),
        ("const API_KEY: &str = \"", tail.clone(), "\";"),
        ("{\"clientSecret\": \"", random(3, 32, "0123456789abcdef"), "\"}"),
        ("Authorization: Bearer ", tail.clone(), ""),
        ("git clone https://", tail.clone(), "@git.test/a.git"),
        ("<password>", tail.clone(), "</password>"),
    ];
    for (before, secret, after) in cases {
        let redacted = redact(&format!("{before}{secret}{after}"));
        assert_eq!(redacted, format!("{before}[SECRET:{}]{after}", &Digest::of([secret])[..4]));
        assert_eq!(redact(&redacted), redacted);
    }
}

/// `@@` stands for the value.
const FORMS: [&str; 60] = [
    "DB_PASSWORD=@@\n",
    "export PGPASSWORD='@@'",
    "  12 +   password: @@\n",
    "spring.datasource.password=@@",
    "apiKey := \"@@\"",
    "const apiKey =\n  \"@@\";",
    "SECRET_KEY: str = '@@'",
    "{\"text\": \"client_secret = \\\"@@\\\"\"}",
    "- name: DB_PASSWORD\n  value: @@\n",
    "   3   - name: API_TOKEN\n   4 -   value: \"@@\"\n   4 +   value: \"@@\"\n",
    "{\"name\": \"DB_PASSWORD\", \"value\": \"@@\"}",
    "variable \"db_password\" {\n  type = string\n  default = \"@@\"\n}",
    "<add key=\"ApiSecret\" value=\"@@\" />",
    "<string name=\"maps_api_key\">@@</string>",
    "<key>ClientSecret</key>\n<string>@@</string>",
    "<password>\n  @@\n</password>",
    "ENV API_TOKEN @@\n",
    "#define API_KEY \"@@\"",
    "os.environ.get('API_KEY', '@@')",
    "os.getenv(\"API_KEY\") or \"@@\"",
    "process.env.JWT_SECRET || '@@'",
    "${DB_PASSWORD:-@@}",
    "deploy --password @@ --force",
    "deploy --api-key=@@",
    "[\"deploy\", \"--password\", \"@@\"]",
    "source.setPassword(\"@@\");",
    "if password == \"@@\":",
    "Server=db;Password=@@;Pooling=true",
    "curl -s -u admin:@@ https://a.test",
    "CREATE USER app WITH PASSWORD '@@';",
    "- value: plain\n  name: USER\n- value: @@\n  name: DB_PASSWORD\n- value: other\n",
    "   7 + - name: DB_PASSWORD\n   8 +   # For production\n   9 +   value: @@\n",
    "- name: DB_PASSWORD\n  value: |\n    @@\n- name: USER\n  value: plain\n",
    "{\"value\": \"@@\", \"name\": \"DB_PASSWORD\"}",
    "args:\n  - --password\n  - @@\n  - other\n",
    "<name>db.password</name>\n<value>@@</value>",
    "<property name=\"password\">\n  <value>@@</value>",
    "var secret = []byte(\"@@\")",
    "let password = Some(String::from(\"@@\"));",
    "password = SecretStr(\"@@\")",
    "const secret = Buffer.from('@@', 'latin1');",
    "password: str = Field(default=\"@@\", alias=\"other\")",
    "char password[] = \"@@\";",
    "password: >-\n  @@\nuser: plain\n",
    "  11 +   api_key: |\n  12 +     @@\n  13 +   user: plain\n",
    "password:\n  @@\n",
    "password: &pw @@\n",
    "password: !!str @@\n",
    "aws configure set aws_secret_access_key @@",
    "docker login -u me -p @@ registry.test",
    "redis-cli -h cache -a @@ ping",
    "keytool -list -storepass @@",
    "sqlcmd -U sa -P @@",
    "get(url, auth=(\"admin\", \"@@\"))",
    "smtp.login(user, \"@@\")",
    "new NetworkCredential(\"me\", \"@@\")",
    "DriverManager.getConnection(url, \"me\", \"@@\")",
    "root:@@@tcp(db:3306)/x",
    "masterauth @@\n",
    "db:5432:app:me:@@\n",
];

#[test]
fn the_value_of_a_secret_name_is_hidden_whatever_its_entropy() {
    for form in FORMS {
        for value in ["sunshine", "hunter2", "Summer2024!", &random(5, 12, BASE62)] {
            let redacted = redact(&form.replace("@@", value));
            assert_eq!(redacted, form.replace("@@", &format!("[SECRET:{}]", &Digest::of([value])[..4])), "{value}");
            assert_eq!(redact(&redacted), redacted);
        }
    }
}

#[test]
fn a_random_value_is_hidden_where_a_word_would_be_a_name() {
    let forms = [
        "API_KEYS = [\n  \"@@\",\n  \"@@\",\n]",
        "api_keys:\n- @@\n- \"@@\"\nuser: plain\n",
        "var apiKeys = []string{\"@@\"}",
        "password = decrypt(\"@@\")",
        "  login me\n  password @@\n",
        "parser.add_argument(\"--api-key\", type=str, default=\"@@\")",
        "DBPassword:\n  Type: String\n  Default: @@\n",
        "{\"ParameterKey\": \"DBPassword\", \"ParameterValue\": \"@@\"}",
        "public string ApiKey { get; set; } = \"@@\";",
        "create role app login password '@@';",
        "const apiKey =\n  process.env.API_KEY ||\n  '@@';",
        "<password><![CDATA[@@]]></password>",
    ];
    for form in forms {
        let value = random(5, 16, BASE62);
        let hidden = format!("[SECRET:{}]", &Digest::of([&value])[..4]);
        assert_eq!(redact(&form.replace("@@", &value)), form.replace("@@", &hidden));
        assert_eq!(redact(&form.replace("@@", "primary")), form.replace("@@", "primary"));
    }
}

#[test]
fn a_long_random_value_is_hidden_anywhere_after_a_secret_name() {
    let value = random(5, 32, BASE62);
    for form in ["expect(token).toBe(\"@@\");", "check(password, \"@@\")", "<td>Password</td><td>@@</td>"] {
        let redacted = redact(&form.replace("@@", &value));
        assert_eq!(redacted, form.replace("@@", &format!("[SECRET:{}]", &Digest::of([&value])[..4])));
        assert_eq!(redact(&redacted), redacted);
    }
}

#[test]
fn both_values_are_hidden_where_a_diff_replaces_one() {
    for diff in [
        "   2 - - value: sunshine\n   2 + - value: moonlight\n   3     name: DB_PASSWORD\n",
        "   7   - --password\n   8 - - sunshine\n   8 + - moonlight\n   9   - other\n",
        "   1   password:\n   2 -   sunshine\n   2 +   moonlight\n",
        "   1   <name>db.password</name>\n   2 - <value>sunshine</value>\n   2 + <value>moonlight</value>\n",
    ] {
        assert_eq!(redact(diff).matches("[SECRET:").count(), 2, "{}", redact(diff));
    }
}

/// SECURITY.md has the rates that this prints.
#[test]
fn hardly_any_random_value_is_missed() {
    let with_signs = format!("{BASE62}!#%^*+=_~");
    for alphabet in [BASE62, &BASE62[26..], "0123456789abcdef", &with_signs] {
        for length in [8, 12, 16] {
            let is_missed = |(seed, form): (u64, &&str)| {
                let value = random(seed, length, alphabet);
                redact(&form.replace("@@", &value)).contains(&value[2..length - 2])
            };
            let missed = (0..1500).zip(FORMS.iter().cycle()).filter(|it| is_missed(*it)).count();
            println!("{missed} of 1500 missed: {length} characters of {}", alphabet.len());
            assert!(missed <= if length == 8 { 30 } else { 15 }, "{missed} with {length} of {alphabet}");
        }
    }
}

fn fragments_of_forms() -> Vec<&'static str> {
    FORMS.iter().flat_map(|form| form.split_inclusive([' ', '"', '=', '\n'])).chain(["é", "…", "\\", "\r"]).collect()
}

proptest! {
    #![proptest_config(crate::util::proptest::config(5000))]

    #[test]
    fn any_text_is_redacted_within_its_lines(fragments in vec(select(fragments_of_forms()), 1..12)) {
        let text: String = fragments.iter().map(|fragment| fragment.replace("@@", "é9xK2mQ7p")).collect();
        assert_eq!(redact(&text).matches('\n').count(), text.matches('\n').count(), "{text:?}");
    }
}

#[test]
fn a_cut_leaves_no_start_of_a_secret() {
    let text = format!("call(\"gh{}_{}\", more)", 'p', random(1, 36, BASE62));
    for max in 7..46 {
        assert_eq!(crate::review::text::clip(&text, max), "call(\"…");
    }
}

#[test]
fn ordinary_code_is_left_alone() {
    let code = [
        "let token = self.tokenizer2.next_token();",
        "password = request.form['password']",
        "secret = base64.b64encode(key)",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "api_key = os.environ[\"OPENAI_API_KEY\"]",
        "const TOKEN_KIND = \"oauth2_refresh_token\";",
        "TypeToken: D3D10_SB_RESOURCE_RETURN_TYPE,",
        "accessToken: OAuth2AccessTokenResponse",
        "private_key_path = '/etc/ssl/private/s3v4.pem'",
        "PRIVATE_KEY=./certs/server2.key",
        "def login(user: str, password: str, token: Optional[str] = None):",
        "    password: SecretStr\n    token: NumberOrString,\n    secret: string;",
        "connect(user=user, password=db_password, api_key=KEY2)",
        "self.password = hashed\npassword = password2",
        "print(\"password: \" + password + \"!\")",
        "ACCESS_TOKEN = \"access_token\"; API_KEY = \"OPENAI_API_KEY\"",
        "\"password\": \"Please enter your password\"",
        "'password' => 'required|string|min:8',",
        "fields = [\"password\", \"email\"]",
        "API_KEY=your-api-key-here\nDB_PASSWORD=$DB_PASSWORD\nSECRET=<secret>\nTOKEN=\n",
        "id-token: write\ncredentials: 'same-origin'\ntoken: \"keyword\"",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password",
        "Use --password to set it, or --password PASSWORD.",
        "Hard-coded password: move it out. Authorization: missing checks",
        "https://user:${PASSWORD}@host and redis://:password@host and http://host:8080/a@b",
        "private_key: Ed25519PrivateKey,\nsecret: X25519Secret,\npassword: Argon2Hash,\nsecret: Bls12381Scalar,",
        "    private_key: Ed25519PrivateKey\n    secret: Optional[X25519PrivateKey]\n    PrivateKey Ed25519PrivateKey",
        "fn open(secret: &mut Vault, password: &str) {}",
        "docker build --secret id=npmrc,src=.npmrc --secret=type=env,id=aws .",
        "CHANGE_PASSWORD = \"auth/changePassword\"\nRESET_PASSWORD = \"reset-password\"",
        "existingSecret: pg-creds-1\nimagePullSecrets:\n- regcred2\npassword: \"text-red-500\"",
        "'password' => ['required', 'confirmed', 'between:8,255'],",
        "password = config.getString(\"database\")\nsecret = get_secret(\"prod-db\")\npassword = input(\"Say: \")",
        "password = Field(alias=\"other\")\npassword: {type: \"varchar\"}\npassword:\n  type: varchar\n",
        "- name: DB_PASSWORD\n- value: plain\n  name: USER",
        "- --password\n- --verbose\ndocker login --password-stdin && docker run -p 8080:80 app",
        "password = password.encode(\"latin1\")\nsecret := flag.String(\"db-pw\", \"\", \"Of the database\")",
        "Fix: check the password · To dismiss: `--dismiss a9301053f0e55945`",
        "{\"message\": \"It logs the token\", \"id\": \"a9301053f0e55945\"}",
        "function load(token: string): Promise<EC2DescribeVpcsV2> {",
        "const token = read();\nconst value = format(now, \"yyyyMMddHHmmss\");",
        "encrypt(secretKey, \"AES/CBC/PKCS5Padding\");",
        "sig := sign(apiKey, now.Format(\"20060102T150405Z\"))",
        "public Task Run(CancellationToken token) where T : IX509CRLStore",
        "make_password(password, hasher=\"PBKDF2SHA256\")",
        "password: str\ndefault_kdf: PBKDF2HMACSHA256\n",
        &format!("example.test/auth v0.1.2 h1:{}=", random(4, 43, BASE62)),
        "<div class=\"sk-spinner-double-bounce-large\">",
        "checksum = \"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08\"",
        &format!("integrity=\"sha384-{}\"", random(4, 64, BASE62)),
        &format!("// {}\nrun(user_input);\n// {}", marker("BEGIN"), marker("END")),
    ];
    for text in code {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn a_private_key_is_hidden_however_it_is_laid_out() {
    let key = key_lines();
    let lines = [vec![marker("BEGIN")], key.clone(), vec![marker("END")]].concat();
    for separator in ["\n", "\r\n", "\\n", " ", "\\n\" +\n    \"", "\n  17 + ", "\n+", "\n-"] {
        let text = lines.join(separator);
        let redacted = redact(&text);
        assert!(key.iter().all(|line| !redacted.contains(&line[4..12])), "{redacted}");
        assert_eq!(redacted.lines().count(), text.lines().count());
        assert!(redacted.ends_with(&marker("END")), "{redacted}");
    }
}

#[test]
fn the_middle_of_a_key_is_hidden_without_its_markers() {
    let key = key_lines();
    let redacted = redact(&format!("@@ -3,2 +3,2 @@ {}\n 3   {}\n 4 + {}\n", key[0], key[1], key[2]));
    assert_eq!(redacted.matches("[SECRET:").count(), 3, "{redacted}");
}

#[test]
fn known_values_are_hidden_unless_they_are_mere_words() {
    let secrets = Secrets::new(["plain words here\n", "none", ""]);
    assert!(secrets.redact("none: plain words here.").starts_with("none: [SECRET:"));
    assert!(!format!("{secrets:?}").contains("plain"));
}
