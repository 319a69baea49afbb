# Posts the review, and answers replies and `/moot` commands. Include it after gitlab.yml, and set the masked variable
# GITLAB_TOKEN to a project access token with the role Developer and the scope `api`.
# GitLab starts no job from a comment: moot answers at the next push, or when somebody runs the pipeline again.

moot-review:
  resource_group: moot-$CI_MERGE_REQUEST_IID
  script:
    # `/moot fix` runs the project's checks in moot's sandbox. The rules in gitlab.yml keep forks out of this job.
    - moot run "$MOOT_WORKFLOW" --post --yes run_commands --format gitlab ${MOOT_FAIL_ON:+"--fail-on=$MOOT_FAIL_ON"} > moot-code-quality.json
