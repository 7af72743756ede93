//! What a whole process costs, and the table that sets two costs side by side.

use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

const ROUNDS: usize = 5;
/// A job gets no further round once it has taken this long.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub time: Duration,
    /// On all cores together.
    pub processor_time: Duration,
    /// The peak, in bytes.
    pub memory: Option<u64>,
}

impl Cost {
    pub fn of(program: &str, args: &[&str]) -> Result<Cost> {
        Cost::with_output(program, args, Stdio::null())
    }

    pub fn with_output(program: &str, args: &[&str], output: Stdio) -> Result<Cost> {
        let (cost, status) = Cost::with_status(program, args, output)?;
        ensure!(status.success(), "{program} {args:?} failed");
        Ok(cost)
    }

    pub fn with_status(program: &str, args: &[&str], output: Stdio) -> Result<(Cost, ExitStatus)> {
        let start = Instant::now();
        let child = Command::new(program).args(args).stdout(output).stderr(Stdio::null()).spawn();
        let ended = child.with_context(|| format!("cannot run {program}"))?.wait4()?;
        let (time, processor_time) = (start.elapsed(), ended.rusage.utime + ended.rusage.stime);
        Ok((Cost { time, processor_time, memory: Some(ended.rusage.maxrss) }, ended.status))
    }

    pub fn in_processor_time(self) -> Cost {
        Cost { time: self.processor_time, memory: None, ..self }
    }
}

/// The median cost of each job. They take turns, so that all see the same machine.
pub fn in_turns<const N: usize>(jobs: [&dyn Fn() -> Result<Cost>; N]) -> Result<[Cost; N]> {
    let mut costs = [const { Vec::<Cost>::new() }; N];
    for _ in 0..ROUNDS {
        for (job, costs) in jobs.iter().zip(&mut costs) {
            if costs.iter().map(|it| it.time).sum::<Duration>() < PATIENCE {
                costs.push(job()?);
            }
        }
    }
    Ok(costs.map(|costs| Cost {
        time: percentile(costs.iter().map(|it| it.time).collect(), 50),
        processor_time: percentile(costs.iter().map(|it| it.processor_time).collect(), 50),
        memory: percentile(costs.iter().map(|it| it.memory).collect(), 50),
    }))
}

pub fn percentile<T: Ord>(mut values: Vec<T>, percent: usize) -> T {
    values.sort();
    values.swap_remove(values.len() * percent / 100)
}

pub fn print_heading(title: &str, measured: &str, base: &str) {
    println!(
        "\n{title:<36}{measured:>10}{base:>10}{:>9}{measured:>12}{base:>10}{:>9}",
        "time", "memory"
    );
}

pub fn print_row(job: &str, measured: Cost, base: Cost) {
    let ratio = measured.time.div_duration_f64(base.time);
    print!("{job:<36}{:>10.1?}{:>10.1?}{ratio:>8.3}x", measured.time, base.time);
    if let (Some(measured), Some(base)) = (measured.memory, base.memory) {
        let [measured, base] = [measured, base].map(|bytes| bytes as f64 / 1e6);
        print!("{measured:>9.0} MB{base:>7.0} MB{:>8.2}x", measured / base);
    }
    println!();
}
