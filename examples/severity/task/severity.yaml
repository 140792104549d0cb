_target_: severity.Severity
