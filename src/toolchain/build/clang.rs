//! Cutting a command of clang into jobs.

use std::path::{Path, PathBuf};

use super::job::JobKind;
use super::store::Store;
use super::{Job, JobId, JobOptions};
use crate::toolchain::{Limits, SourceLanguage, Surroundings, Tool};

/// The options whose value may be the next word.
const OPTIONS_WITH_VALUES: &str = "-o -x -I -D -U -include -imacros -isystem -iquote -idirafter \
    -isysroot -iprefix -iwithprefix -iwithprefixbefore -include-pch -ivfsoverlay --sysroot -target \
    -arch -MF -MT -MQ -MJ -Xclang -Xlinker -Xassembler -Xpreprocessor -mllvm -L -l -u -z -T -e -B \
    -F -framework -rpath --serialize-diagnostics --param --config -resource-dir";
/// With one of these, clang generates no code.
const OTHER_ACTIONS: [&str; 9] = [
    "-E",
    "-M",
    "-MM",
    "-fsyntax-only",
    "-###",
    "--version",
    "--help",
    "--precompile",
    "--analyze",
];

/// One argument, with its value.
enum Argument {
    Flag(Vec<String>),
    /// A file, with the language that the latest `-x` gives it.
    Input {
        path: String,
        language: Option<String>,
    },
}

/// A command line, without its `-o` and `-x`.
struct Command<'a> {
    tool: &'a Tool,
    surroundings: &'a Surroundings,
    arguments: Vec<Argument>,
    output: Option<String>,
}

/// The jobs that do what clang would, or `None` where it has nothing to optimize.
pub(super) fn jobs(
    tool: &Tool,
    args: &[String],
    surroundings: &Surroundings,
    store: &Store,
) -> Option<Vec<Job>> {
    let command = Command::parse(tool, args, surroundings)?;
    let (sources, others): (Vec<_>, Vec<_>) =
        command.inputs().partition(|&(path, language)| is_source(path, language));
    let is_odd = |(path, language): &(&str, Option<&str>)| {
        language.is_some()
            || *path == "-"
            || [".h", ".hpp", ".hh"].iter().any(|it| path.ends_with(it))
    };
    if OTHER_ACTIONS.iter().any(|it| command.has(it)) || others.iter().any(is_odd) {
        return None;
    }
    let Some(action) = ["-S", "-c"].into_iter().find(|it| command.has(it)) else {
        return command.link(args, store);
    };
    let is_named = command.output.is_some();
    if !others.is_empty()
        || is_named && sources.len() != 1
        || !is_named && command.has("-emit-llvm")
    {
        return None;
    }
    let compile = |&(path, language): &(&str, Option<&str>)| {
        let usual = Path::new(Path::new(path).file_name()?);
        let usual = usual.with_extension(if action == "-S" { "s" } else { "o" });
        Some(command.compile(path, language, command.output.as_ref().map_or(usual, PathBuf::from)))
    };
    sources.iter().map(compile).collect()
}

fn is_source(path: &str, language: Option<&str>) -> bool {
    match language {
        Some(language) => matches!(language, "c" | "c++") && path != "-",
        None => SourceLanguage::of(Path::new(path)) == Some(SourceLanguage::C),
    }
}

impl<'a> Command<'a> {
    fn parse(tool: &'a Tool, args: &[String], surroundings: &'a Surroundings) -> Option<Self> {
        let mut command = Command { tool, surroundings, arguments: Vec::new(), output: None };
        let (mut words, mut language) = (args.iter().cloned(), None);
        while let Some(word) = words.next() {
            let has_value = OPTIONS_WITH_VALUES.split(' ').any(|it| it == word);
            let value = if has_value { Some(words.next()?) } else { None };
            let value_of =
                |option| Some(value.clone().unwrap_or(word.strip_prefix(option)?.into()));
            if !word.starts_with("-obj")
                && let Some(output) = value_of("-o")
            {
                command.output = Some(output);
            } else if let Some(name) = value_of("-x") {
                language = if name == "none" { None } else { Some(name) };
            } else if word.starts_with('-') && word != "-" {
                command.arguments.push(Argument::Flag([word].into_iter().chain(value).collect()));
            } else {
                command.arguments.push(Argument::Input { path: word, language: language.clone() });
            }
        }
        Some(command)
    }

    fn flags(&self) -> impl DoubleEndedIterator<Item = &[String]> {
        self.arguments.iter().filter_map(|it| match it {
            Argument::Flag(words) => Some(&words[..]),
            Argument::Input { .. } => None,
        })
    }

    fn inputs(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.arguments.iter().filter_map(|it| match it {
            Argument::Input { path, language } => Some((&**path, language.as_deref())),
            Argument::Flag(_) => None,
        })
    }

    fn has(&self, flag: &str) -> bool {
        self.flags().any(|it| it[0] == flag)
    }

    fn has_lto(&self) -> bool {
        let last = self.flags().rfind(|it| it[0].starts_with("-flto") || it[0] == "-fno-lto");
        last.is_some_and(|it| it[0] != "-fno-lto")
    }

    fn compile(&self, source: &str, language: Option<&str>, output: PathBuf) -> Job {
        let language = Vec::from_iter(language.map(|it| format!("-x{it}")));
        let mut args = Vec::from_iter(self.flags().flatten().chain(&language).cloned());
        args.extend([source.to_owned(), "-o".to_owned(), output.display().to_string()]);
        let is_about_files = |flag: &str| {
            matches!(flag, "-c" | "-S" | "--serialize-diagnostics")
                || ["-M", "-Wp,-M", "-l", "-L", "-Wl,"].iter().any(|it| flag.starts_with(it))
        };
        let flags = self.flags().filter(|it| !is_about_files(&it[0])).flatten().chain(&language);
        let named = self.flags().filter_map(|flag| match flag {
            [option, file] if matches!(&**option, "-MF" | "-MJ" | "--serialize-diagnostics") => {
                Some(&**file)
            }
            _ => ["-MF", "-Wp,-MD,", "-Wp,-MMD,"].iter().find_map(|it| flag[0].strip_prefix(it)),
        });
        let beside = ["d", "dwo", "gcno", "su"].map(|it| output.with_extension(it));
        let level = self.flags().rfind(|it| it[0].starts_with("-O"));
        Job {
            id: JobId::of(self.tool, self.surroundings, &args),
            kind: JobKind::ClangCompile,
            program: self.tool.path.clone(),
            surroundings: self.surroundings.clone(),
            source: Some(source.into()),
            flags: flags.cloned().collect(),
            side_outputs: named.map(PathBuf::from).chain(beside).collect(),
            is_optimizing: level.is_some_and(|it| it[0] != "-O0"),
            output,
            args,
        }
    }

    /// A job for each source, so that they can be told apart, and one that links their objects.
    fn link(&self, typed: &[String], store: &Store) -> Option<Vec<Job>> {
        let (mut jobs, mut args) = (Vec::new(), vec!["-Qunused-arguments".to_owned()]);
        for argument in &self.arguments {
            match argument {
                Argument::Input { path, language } if is_source(path, language.as_deref()) => {
                    let id =
                        JobId::of(self.tool, self.surroundings, &[typed, &[path.into()]].concat());
                    let object = store.object_of(id);
                    args.push(object.display().to_string());
                    let mut job = Job { id, ..self.compile(path, language.as_deref(), object) };
                    job.args.extend(["-c", "-Qunused-arguments"].map(String::from));
                    jobs.push(job);
                }
                Argument::Input { path, .. } => args.push(path.clone()),
                Argument::Flag(words) => args.extend_from_slice(words),
            }
        }
        // lld optimizes any bitcode that it is given, even without the flag.
        let names_lld = self.flags().any(|it| it[0].contains("ld") && it[0].contains("lld"));
        let is_optimizing = self.has_lto() || names_lld && store.has_seen_bitcode();
        if self.inputs().next().is_none() || jobs.is_empty() && !is_optimizing {
            return None;
        }
        let output = self.output.clone().unwrap_or("a.out".into());
        args.extend(["-o".to_owned(), output.clone()]);
        jobs.push(Job {
            id: JobId::of(self.tool, self.surroundings, typed),
            kind: JobKind::ClangLink,
            program: self.tool.path.clone(),
            args,
            surroundings: self.surroundings.clone(),
            source: None,
            flags: Vec::new(),
            output: output.into(),
            side_outputs: Vec::new(),
            is_optimizing,
        });
        Some(jobs)
    }
}

pub(super) fn compile_arguments(job_options: &JobOptions) -> Vec<String> {
    let options = job_options.options.iter().flat_map(|it| ["-mllvm".to_owned(), it.clone()]);
    // A compiler that crashes in every probe would leave a copy of the source each time.
    let quiet = "-fno-crash-diagnostics".to_owned();
    job_options.flags.iter().cloned().chain(options).chain([quiet]).collect()
}

/// What a link is given for `job_options`. Linkers other than lld leave LTO to LLVM's plugin.
pub(super) fn link_arguments(job: &Job, job_options: &JobOptions) -> Vec<String> {
    let asked = [&job.args[..], &["-Wl,--version".to_owned()]].concat();
    let is_lld =
        job.tool().run(&asked, "", &Limits::brief()).is_ok_and(|it| it.stdout.contains("LLD"));
    let [options, cache] = match is_lld {
        true => ["--mllvm=", "--thinlto-cache-dir="],
        false => ["-plugin-opt=", "-plugin-opt=cache-dir="],
    };
    let mut args = vec![format!("-Wl,{options}@/dev/stdin")];
    args.extend(job_options.thin_cache.iter().map(|it| format!("-Wl,{cache}{}", it.display())));
    if job_options.counts_runs() {
        args.push("-Wl,-plugin-opt=jobs=1".into());
    }
    args
}

/// Whether a link writes files that a later step of the build may miss.
pub(super) fn has_unknown_outputs(job: &Job) -> bool {
    job.args
        .iter()
        .any(|arg| ["-Map", "-dependency-file", "-out-implib"].iter().any(|it| arg.contains(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each job as its source, its output and its flags.
    fn jobs_of(line: &str) -> Option<Vec<String>> {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(folder.path().into(), None).unwrap();
        let (tool, args) = (Tool::exactly("clang".as_ref()), shlex::split(line).unwrap());
        let describe = |job: Job| {
            let is_ours = job.output.starts_with(folder.path());
            let output = if is_ours { "temporary".as_ref() } else { &*job.output };
            let source = job.source.clone().unwrap_or("link".into());
            format!("{} > {} {}", source.display(), output.display(), job.flags.join(" "))
        };
        let jobs = jobs(&tool, &args, &Surroundings::current().unwrap(), &store)?;
        Some(jobs.into_iter().map(describe).collect())
    }

    #[test]
    fn each_source_is_a_job_of_its_own() {
        let cmake = "-O2 -I x.c -MD -MT a.o -MF a.o.d -o a.o -c ../a.c";
        assert_eq!(jobs_of(cmake).unwrap(), ["../a.c > a.o -O2 -I x.c"]);
        assert_eq!(jobs_of("-c s/a.c -x c b.txt").unwrap(), ["s/a.c > a.o ", "b.txt > b.o -xc"]);
        assert_eq!(
            jobs_of("-O1 a.c b.o -lm -oprog").unwrap(),
            ["a.c > temporary -O1", "link > prog "]
        );
        assert_eq!(jobs_of("-flto=thin a.o").unwrap(), ["link > a.out "]);
    }

    #[test]
    fn a_command_that_optimizes_nothing_is_left_to_clang() {
        for line in ["-v", "-E a.c", "-c a.s", "a.o b.o", "-x c-header a.h", "-c -x c -", "-o"] {
            assert_eq!(jobs_of(line), None, "{line}");
        }
    }
}
