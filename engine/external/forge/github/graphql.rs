//! GraphQL calls for what GitHub's REST API lacks: an app's own name, and whether a thread is resolved.

use std::collections::HashSet;

use reqwest::Method;
use serde_json::{Value, json};

use crate::external::forge::api::Api;
use crate::external::forge::{ForgeError, ForgeErrorKind};
use crate::external::net::JsonExt;

const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
  } } }
}";
const RESOLVE: &str =
    "mutation($threadId: ID!) { resolveReviewThread(input: {threadId: $threadId}) { thread { isResolved } } }";
const REOPEN: &str =
    "mutation($threadId: ID!) { unresolveReviewThread(input: {threadId: $threadId}) { thread { isResolved } } }";

pub async fn viewer(api: &Api) -> Result<String, ForgeError> {
    let data = api.retrying(|| call(api, "query { viewer { login } }", json!({}))).await?;
    let login = data["viewer"]["login"].as_str();
    login.map(String::from).ok_or_else(|| ForgeError::refused("GitHub does not say whose the token is"))
}

async fn threads(api: &Api, number: u64) -> Result<Vec<Value>, ForgeError> {
    let (owner, name) = api.project.path.split_once('/').unwrap_or_default();
    let mut threads = Vec::new();
    let mut after = Value::Null;
    loop {
        let variables = json!({ "owner": owner, "name": name, "number": number, "after": after });
        let data = api.retrying(|| call(api, THREADS, variables.clone())).await?;
        let page = &data["repository"]["pullRequest"]["reviewThreads"];
        threads.extend_from_slice(page["nodes"].items());
        let cursor = &page["pageInfo"]["endCursor"];
        if page["pageInfo"]["hasNextPage"] != true || *cursor == after {
            return Ok(threads);
        }
        after = cursor.clone();
    }
}

/// The REST id of a thread's first comment. It is a `BigInt`, which may come as a string or as a number.
fn first_comment(thread: &Value) -> String {
    thread["comments"]["nodes"][0]["fullDatabaseId"].to_string().replace('"', "")
}

pub async fn resolved(api: &Api, number: u64) -> Result<HashSet<String>, ForgeError> {
    Ok(threads(api, number).await?.iter().filter(|thread| thread["isResolved"] == true).map(first_comment).collect())
}

pub async fn resolve(api: &Api, number: u64, id: &str, resolved: bool) -> Result<(), ForgeError> {
    let thread = threads(api, number).await?.into_iter().find(|thread| first_comment(thread) == id);
    let thread = thread.ok_or_else(|| ForgeError::refused(format!("the thread {id} is gone")))?;
    let mutation = if resolved { RESOLVE } else { REOPEN };
    call(api, mutation, json!({ "threadId": thread["id"].text() })).await.map(drop).map_err(|error| match error.kind {
        ForgeErrorKind::Denied => error.hint("to resolve a thread, GitHub also wants `contents: write`"),
        _ => error,
    })
}

async fn call(api: &Api, query: &str, variables: Value) -> Result<Value, ForgeError> {
    let route = if api.root.ends_with("/api/v3") { "/../graphql" } else { "/graphql" };
    let response = api.submit(Method::POST, route, json!({ "query": query, "variables": variables })).await?;
    let answer: Value = api.parse(&response)?;
    let Some(error) = answer["errors"].items().first().cloned() else {
        return Ok(api.require_field("data", answer)?["data"].take());
    };
    let kind = match error["type"].as_str() {
        Some("RATE_LIMITED" | "RATE_LIMIT") => ForgeErrorKind::RateLimited(response.rate_limit_wait()),
        Some("FORBIDDEN" | "INSUFFICIENT_SCOPES") => ForgeErrorKind::Denied,
        _ => ForgeErrorKind::Refused,
    };
    Err(ForgeError::new(kind, format!("GitHub answered: {}", api.secrets.redact(error["message"].text()))))
}
