//! Having LLVM leave some of its pass runs out.

const LIMIT: &str = "-opt-bisect-limit=";

/// `args`, changed so that the runs with these numbers do not happen. The option for that and
/// `-opt-bisect-limit` are one setting in LLVM, so a limit has to become part of it. The lowest of
/// several limits holds.
pub fn leave_out(runs: &[u32], mut args: Vec<String>) -> Vec<String> {
    let limits = args.iter().filter(|it| it.starts_with(LIMIT)).count();
    if runs.is_empty() && limits < 2 {
        return args;
    }
    let mut last = i32::MAX as u32;
    args.retain(|arg| {
        let limit = arg.strip_prefix(LIMIT);
        last = last.min(limit.and_then(|it| it.parse().ok()).unwrap_or(last));
        limit.is_none()
    });
    if runs.is_empty() {
        // The highest number would switch the announcements off.
        args.push(if last == i32::MAX as u32 {
            super::ANNOUNCE_RUNS.into()
        } else {
            super::stop_after(last)
        });
        return args;
    }
    let mut gaps: Vec<u32> = runs.iter().copied().filter(|&run| run <= last).collect();
    gaps.extend([0, last + 1]);
    gaps.sort_unstable();
    let intervals = gaps.windows(2).filter_map(|pair| match pair[1] - pair[0] {
        0 | 1 => None,
        2 => Some((pair[0] + 1).to_string()),
        _ => Some(format!("{}-{}", pair[0] + 1, pair[1] - 1)),
    });
    let intervals = Some(intervals.collect::<Vec<_>>().join(",")).filter(|it| !it.is_empty());
    args.push(format!("-opt-bisect={}", intervals.as_deref().unwrap_or("0")));
    args
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_becomes_the_end_of_the_last_interval() {
        let under =
            |limit: &str| leave_out(&[5, 1, 3], vec!["-S".into(), format!("{LIMIT}{limit}")]);
        assert_eq!(under("-1"), ["-S", "-opt-bisect=2,4,6-2147483647"]);
        assert_eq!(under("4"), ["-S", "-opt-bisect=2,4"]);
        assert_eq!(under("1"), ["-S", "-opt-bisect=0"]);
    }
}
