//! Works out whether an account may push to a repository.

use serde::de::IgnoredAny;
use serde_json::Value;

use super::api::{Api, encode};
use super::common::User;
use super::{Forge, ForgeError, ResultExt};
use crate::external::model::Notice;
use crate::review::ForgeKind;

/// GitLab's lowest role that may push.
const DEVELOPER: u64 = 30;

pub async fn may_push(Forge { api }: &Forge, account: &str) -> Result<bool, ForgeError> {
    let login = encode(account);
    match api.project.forge {
        ForgeKind::Github => {
            let role = api.get_with("permission", &format!("collaborators/{login}/permission")).await.found()?;
            Ok(role.is_some_and(|role| matches!(role["permission"].as_str(), Some("admin" | "write"))))
        }
        ForgeKind::Gitlab => {
            let members: Vec<Value> = api.list(&format!("members/all?query={login}&per_page=100")).await?;
            let is_developer = |member: &Value| member["access_level"].as_u64() >= Some(DEVELOPER);
            Ok(members.iter().any(|member| member["username"] == account && is_developer(member)))
        }
        ForgeKind::Gitea => may_push_on_gitea(api, account).await,
    }
}

/// Only an administrator may ask for another account's permission, so it is inferred from what any token can see.
async fn may_push_on_gitea(api: &Api, account: &str) -> Result<bool, ForgeError> {
    // The assignees are everyone who may push, and in an organization also the members of read-only teams.
    let assignees: Vec<User> = api.get("assignees").await?;
    let is_assignee = |login: &str| assignees.iter().any(|user| user.login.eq_ignore_ascii_case(login));
    if !is_assignee(account) {
        return Ok(false);
    }
    // An owner that can be assigned is a person, so there are no teams.
    if is_assignee(api.project.owner()) {
        return Ok(true);
    }
    let teams: Vec<Value> = api.get("teams").await?;
    if teams.iter().all(pushes) {
        return Ok(true);
    }
    let login = encode(account);
    let role = api.get::<Value>(&format!("collaborators/{login}/permission")).await.visible()?;
    if role.is_some_and(|role| writes(&role["permission"])) {
        return Ok(true);
    }
    // The role above ignores a team's permission for the code alone, so check the teams too.
    for id in teams.iter().filter(|team| pushes(team)).filter_map(|team| team["id"].as_u64()) {
        if api.get::<IgnoredAny>(&format!("/teams/{id}/members/{login}")).await.visible()?.is_some() {
            return Ok(true);
        }
    }
    (api.notify)(Notice::Warning(format!(
        "Gitea does not show that `{account}` may push; if they may, use a token with the scope `read:organization`, \
         of a member of their team or an owner of `{}`",
        api.project.owner()
    )));
    Ok(false)
}

fn pushes(team: &Value) -> bool {
    matches!(team["permission"].as_str(), Some("admin" | "owner")) || writes(&team["units_map"]["repo.code"])
}

fn writes(permission: &Value) -> bool {
    matches!(permission.as_str(), Some("write" | "admin" | "owner"))
}
