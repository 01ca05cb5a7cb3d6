//! The labels that a CI system's variables give. A fork's branch is labelled `OWNER:BRANCH`, since a fork's `main` must
//! not become the baseline of the project's own. No branch of git has a colon in its name.

use serde_json::Value;
use tracedock_shared::api::Labels;

/// Stands for the owner where a pull request's origin cannot be told.
const UNKNOWN_OWNER: &str = "unknown";

struct Variables<'a>(&'a dyn Fn(&str) -> Option<String>);

impl Variables<'_> {
    /// The first of these that is set and not empty.
    fn first(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| self.0(name).filter(|value| !value.is_empty()))
    }

    fn get(&self, name: &str) -> Option<String> {
        self.first(&[name])
    }
}

/// `source` and `target` are repositories, as `OWNER/NAME`.
fn qualified(branch: &str, source: Option<&str>, target: Option<&str>) -> String {
    match source {
        Some(_) if source == target => branch.to_owned(),
        Some(source) => format!("{}:{branch}", source.rsplit_once('/').map_or(source, |(owner, _)| owner)),
        None => format!("{UNKNOWN_OWNER}:{branch}"),
    }
}

fn github_branch(variables: &Variables) -> Option<String> {
    let event = variables.get("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
    let event: Value = event.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let target = variables.get("GITHUB_REPOSITORY");
    if let Some(branch) = variables.get("GITHUB_HEAD_REF") {
        let source = event["pull_request"]["head"]["repo"]["full_name"].as_str();
        return Some(qualified(&branch, source, target.as_deref()));
    }
    // Such a workflow runs on the default branch, to upload what another one recorded without secrets.
    if let Some(branch) = event["workflow_run"]["head_branch"].as_str() {
        let source = event["workflow_run"]["head_repository"]["full_name"].as_str();
        return Some(qualified(branch, source, target.as_deref()));
    }
    variables.get("GITHUB_REF_NAME")
}

fn github_job(variables: &Variables) -> Option<String> {
    let server = variables.get("GITHUB_SERVER_URL")?;
    Some(format!(
        "{server}/{}/actions/runs/{}",
        variables.get("GITHUB_REPOSITORY")?,
        variables.get("GITHUB_RUN_ID")?
    ))
}

fn gitlab_branch(variables: &Variables) -> Option<String> {
    let Some(branch) = variables
        .first(&["CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME"])
    else {
        return variables.get("CI_COMMIT_REF_NAME");
    };
    let source = variables
        .first(&["CI_MERGE_REQUEST_SOURCE_PROJECT_PATH", "CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY"]);
    let target =
        variables.first(&["CI_MERGE_REQUEST_PROJECT_PATH", "CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY"]);
    Some(qualified(&branch, source.as_deref(), target.as_deref()))
}

fn jenkins_branch(variables: &Variables) -> Option<String> {
    let Some(branch) = variables.first(&["CHANGE_BRANCH", "BRANCH_NAME"]) else {
        let checked_out = variables.get("GIT_BRANCH")?;
        return Some(
            checked_out.trim_start_matches("refs/remotes/").trim_start_matches("origin/").to_owned(),
        );
    };
    match variables.get("CHANGE_FORK") {
        Some(fork) => Some(qualified(&branch, Some(&fork), None)),
        None => Some(branch),
    }
}

/// `variable` reads one of the environment.
pub fn labels(variable: impl Fn(&str) -> Option<String>) -> Labels {
    let variables = Variables(&variable);
    let found = if variables.get("GITHUB_ACTIONS").is_some() {
        [github_branch(&variables), variables.get("GITHUB_SHA"), github_job(&variables)]
    } else if variables.get("GITLAB_CI").is_some() {
        [gitlab_branch(&variables), variables.get("CI_COMMIT_SHA"), variables.get("CI_JOB_URL")]
    } else if variables.first(&["JENKINS_URL", "JENKINS_HOME"]).is_some() {
        [jenkins_branch(&variables), variables.get("GIT_COMMIT"), variables.get("BUILD_URL")]
    } else {
        return Labels::new();
    };
    let named = ["branch", "commit", "job"].into_iter().zip(found);
    named.filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

#[cfg(test)]
mod tests {
    fn labels(environment: &str) -> Vec<String> {
        let variable = |name: &str| {
            environment
                .split(' ')
                .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
                .map(str::to_owned)
        };
        super::labels(variable).into_values().collect()
    }

    #[test]
    fn a_forks_branch_has_its_owner_in_front() {
        let gitlab =
            "GITLAB_CI=true CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=main CI_MERGE_REQUEST_PROJECT_PATH=team/r";
        assert_eq!(labels(&format!("{gitlab} CI_MERGE_REQUEST_SOURCE_PROJECT_PATH=team/r")), ["main"]);
        assert_eq!(labels(&format!("{gitlab} CI_MERGE_REQUEST_SOURCE_PROJECT_PATH=guest/r")), ["guest:main"]);
        assert_eq!(labels("JENKINS_URL=u CHANGE_BRANCH=main"), ["main"]);
        assert_eq!(labels("JENKINS_URL=u CHANGE_BRANCH=main CHANGE_FORK=guest"), ["guest:main"]);
    }

    #[test]
    fn each_system_gives_branch_commit_and_job() {
        let github = "GITHUB_ACTIONS=true GITHUB_REF_NAME=7/merge GITHUB_SHA=c0 GITHUB_SERVER_URL=https://g GITHUB_REPOSITORY=o/r GITHUB_RUN_ID=5";
        assert_eq!(
            labels(&format!("{github} GITHUB_HEAD_REF=fix")),
            ["unknown:fix", "c0", "https://g/o/r/actions/runs/5"]
        );
        assert_eq!(labels(&format!("{github} GITHUB_HEAD_REF="))[0], "7/merge");
        assert_eq!(
            labels("GITLAB_CI=true CI_COMMIT_REF_NAME=main CI_COMMIT_SHA=c1 CI_JOB_URL=j"),
            ["main", "c1", "j"]
        );
        assert_eq!(
            labels("JENKINS_URL=u GIT_BRANCH=origin/a/b GIT_COMMIT=c2 BUILD_URL=j"),
            ["a/b", "c2", "j"]
        );
        assert!(labels("GIT_COMMIT=c3").is_empty());
    }
}
