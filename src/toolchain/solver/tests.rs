//! Solvers that misbehave, played by shell scripts.

use std::fs;
use std::time::Duration;

use tempfile::TempDir;

use super::*;

/// Passes the trial question, then meets every other `check-sat` with `misdeed`.
fn fake(misdeed: &str) -> (TempDir, Solver) {
    let folder = TempDir::new().unwrap();
    let script = format!(
        r#"#!/bin/sh
        cd "$(dirname "$0")"
        echo $$ >> pids
        while read -r line; do case "$line" in
            *QF_BV*) is_trial=yes ;;
            *check-sat*) if [ -n "$is_trial" ]; then is_trial=; echo sat; else {misdeed}; fi ;;
            *get-value*) echo "$model" ;;
            *echo*) echo '{END}' ;;
        esac; done"#
    );
    let solver = install(&folder, &script);
    (folder, solver)
}

/// Another process writes the file. If this one did, a fork on another thread could hold it open.
fn install(folder: &TempDir, script: &str) -> Solver {
    let path = folder.path().join("fake");
    let args = ["-c", r#"cat > "$0" && chmod +x "$0""#, path.to_str().unwrap()];
    Tool::named(Path::new("sh"), "").unwrap().output(&args, script, &Limits::default()).unwrap();
    Solver::named(&path).unwrap()
}

fn ask(solver: &Solver, script: &str, limits: &Limits) -> Result<Reply, NoAnswer> {
    solver.ask(script, &["x"], 1000, limits)
}

fn pids(folder: &TempDir) -> Vec<i32> {
    let listed = fs::read_to_string(folder.path().join("pids")).unwrap_or_default();
    listed.lines().map(|pid| pid.parse().unwrap()).collect()
}

fn assert_all_ended(folder: &TempDir) {
    use rustix::process::{Pid, test_kill_process};
    assert!(!pids(folder).is_empty());
    for pid in pids(folder) {
        assert!(test_kill_process(Pid::from_raw(pid).unwrap()).is_err(), "{pid} is alive");
    }
}

#[test]
fn a_solver_that_misbehaves_is_ended_and_the_reason_is_given() {
    let limits = Limits { output: 1 << 20, ..Limits::default() };
    for (misdeed, reason) in [
        ("kill -KILL $$", "fake ended without an answer"),
        ("echo unsat; exit", "fake answered \"unsat\" and ended"),
        ("echo maybe", "fake answered \"maybe\""),
        ("echo '(error)'; echo unsat", "fake answered \"(error)\\nunsat\""),
        ("model='((y #b1))'; echo sat", "fake answered \"((y #b1))\""),
        ("exec yes unsat", "fake wrote more than 1 MiB"),
        ("exec cat /dev/zero", "fake wrote more than 1 MiB"),
    ] {
        let (folder, solver) = fake(misdeed);
        assert_eq!(ask(&solver, "", &limits), Err(NoAnswer::Broken(reason.into())));
        assert_eq!(solver.first_failure(), Some(reason));
        assert_all_ended(&folder);
    }
}

#[test]
fn a_solver_that_hangs_is_ended() {
    let (folder, solver) = fake("exec sleep 600");
    let limits = Limits { time: Duration::from_secs(1), ..Limits::default() };
    assert_eq!(ask(&solver, "", &limits), Err(NoAnswer::Hung));
    assert_eq!(solver.first_failure(), Some("fake did not finish in 1s"));
    assert_all_ended(&folder);
}

#[test]
fn a_solver_that_does_not_read_can_be_cancelled() {
    let (folder, solver) = fake("touch stuck; exec sleep 600");
    let (limits, script) = (Limits::default(), format!("(check-sat)\n{}", " ".repeat(1 << 20)));
    std::thread::scope(|scope| {
        let asking = scope.spawn(|| ask(&solver, &script, &limits));
        while !folder.path().join("stuck").exists() && !asking.is_finished() {
            std::thread::sleep(Duration::from_millis(5));
        }
        limits.cancel.request();
        assert_eq!(asking.join().unwrap(), Err(NoAnswer::Cancelled));
    });
    assert_all_ended(&folder);
}

#[test]
fn a_solver_that_proves_everything_is_not_believed() {
    let folder = TempDir::new().unwrap();
    let script = format!("#!/bin/sh\nwhile read -r _; do echo unsat; echo '{END}'; done");
    let reply = ask(&install(&folder, &script), "", &Limits::default());
    assert_eq!(
        reply,
        Err(NoAnswer::Broken("fake gave the wrong answer to a trivial question".into()))
    );
}

#[test]
fn one_process_answers_each_question_once() {
    let (folder, solver) = fake(r#"n=$((n + 1)); model="((x (_ bv$n 8)))"; echo sat"#);
    for (script, value) in [("a", "bv1"), ("b", "bv2"), ("a", "bv1")] {
        let reply = ask(&solver, script, &Limits::default());
        assert_eq!(reply, Ok(Reply::Satisfiable([value.to_owned()].into())));
    }
    assert_eq!(pids(&folder).len(), 1);
    drop(solver);
    assert_all_ended(&folder);
}

#[test]
#[ignore = "needs z3 and cvc5"]
fn a_solver_stops_at_its_resource_limit_and_that_is_no_failure() {
    let factors =
        "(set-logic QF_BV)\n(declare-const x (_ BitVec 64))(declare-const y (_ BitVec 64))
        (assert (bvult x #x0000000100000000))(assert (bvult y #x0000000100000000))
        (assert (= (bvmul x y) #x7fffffffffffffe7))";
    for name in ["z3", "cvc5"] {
        let solver = Solver::named(Path::new(name)).unwrap();
        assert_eq!(solver.ask(factors, &["x"], 100_000, &Limits::default()), Ok(Reply::GaveUp));
        assert_eq!(solver.first_failure(), None);
    }
}

#[test]
fn a_missing_solver_is_named() {
    let error = Solver::named(Path::new("no-such-solver")).err().unwrap();
    assert!(error.to_string().contains("`no-such-solver`"));
}
