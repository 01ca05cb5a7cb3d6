//! The labels that a CI system's variables give.

use tracedock_shared::api::Labels;

/// `variable` reads one of the environment.
pub fn labels(variable: impl Fn(&str) -> Option<String>) -> Labels {
    let first =
        |names: &[&str]| names.iter().find_map(|name| variable(name).filter(|value| !value.is_empty()));
    let found = if first(&["GITHUB_ACTIONS"]).is_some() {
        let job = || {
            Some(format!(
                "{}/{}/actions/runs/{}",
                first(&["GITHUB_SERVER_URL"])?,
                first(&["GITHUB_REPOSITORY"])?,
                first(&["GITHUB_RUN_ID"])?
            ))
        };
        [first(&["GITHUB_HEAD_REF", "GITHUB_REF_NAME"]), first(&["GITHUB_SHA"]), job()]
    } else if first(&["GITLAB_CI"]).is_some() {
        [
            first(&["CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_REF_NAME"]),
            first(&["CI_COMMIT_SHA"]),
            first(&["CI_JOB_URL"]),
        ]
    } else if first(&["JENKINS_URL", "JENKINS_HOME"]).is_some() {
        let checked_out = || {
            first(&["GIT_BRANCH"]).map(|branch| {
                branch.trim_start_matches("refs/remotes/").trim_start_matches("origin/").to_owned()
            })
        };
        [
            first(&["CHANGE_BRANCH", "BRANCH_NAME"]).or_else(checked_out),
            first(&["GIT_COMMIT"]),
            first(&["BUILD_URL"]),
        ]
    } else {
        return Labels::new();
    };
    ["branch", "commit", "job"]
        .into_iter()
        .zip(found)
        .filter_map(|(name, value)| Some((name.to_owned(), value?)))
        .collect()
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
    fn each_system_gives_branch_commit_and_job() {
        let github = "GITHUB_ACTIONS=true GITHUB_REF_NAME=7/merge GITHUB_SHA=c0 GITHUB_SERVER_URL=https://g GITHUB_REPOSITORY=o/r GITHUB_RUN_ID=5";
        assert_eq!(
            labels(&format!("{github} GITHUB_HEAD_REF=fix")),
            ["fix", "c0", "https://g/o/r/actions/runs/5"]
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
