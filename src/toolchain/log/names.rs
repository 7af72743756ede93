//! From the class names in banners to the names that pipelines use, with no tool to ask.

/// The passes whose name is not their class's words with hyphens between.
#[rustfmt::skip]
const IRREGULAR: &[(&str, &str)] = &[
    ("AggressiveInstCombine", "aggressive-instcombine"), ("AlwaysInliner", "always-inline"),
    ("Annotation2Metadata", "annotation2metadata"), ("ArgumentPromotion", "argpromotion"),
    ("CallSiteSplitting", "callsite-splitting"), ("CanonicalizeFreezeInLoops", "canon-freeze"),
    ("ConstantHoisting", "consthoist"), ("ConstantMerge", "constmerge"),
    ("ControlHeightReduction", "chr"), ("CorrelatedValuePropagation", "correlated-propagation"),
    ("DeadArgumentElimination", "deadargelim"), ("EliminateAvailableExternally", "elim-avail-extern"),
    ("EntryExitInstrumenter", "ee-instrument"), ("Float2Int", "float2int"),
    ("ForceFunctionAttrs", "forceattrs"), ("GlobalDCE", "globaldce"), ("GlobalOpt", "globalopt"),
    ("HotColdSplitting", "hotcoldsplit"), ("IndVarSimplify", "indvars"),
    ("InferFunctionAttrs", "inferattrs"), ("Inliner", "inline"), ("InstCombine", "instcombine"),
    ("InstSimplify", "instsimplify"), ("LibCallsShrinkWrap", "libcalls-shrinkwrap"),
    ("LoopFullUnroll", "loop-unroll-full"), ("LoopIdiomRecognize", "loop-idiom"),
    ("LoopInstSimplify", "loop-instsimplify"), ("LoopLoadElimination", "loop-load-elim"),
    ("LoopSimplifyCFG", "loop-simplifycfg"), ("LoopStrengthReduce", "loop-reduce"),
    ("LowerExpectIntrinsic", "lower-expect"), ("MemCpyOpt", "memcpyopt"),
    ("MemProfRemoveInfo", "memprof-remove-attributes"), ("MergeFunctions", "mergefunc"),
    ("MergeICmps", "mergeicmps"), ("MergedLoadStoreMotion", "mldst-motion"), ("NewGVN", "newgvn"),
    ("OpenMPOpt", "openmp-opt"), ("OpenMPOptCGSCC", "openmp-opt-cgscc"),
    ("PostOrderFunctionAttrs", "function-attrs"), ("Promote", "mem2reg"), ("RegToMem", "reg2mem"),
    ("ReversePostOrderFunctionAttrs", "rpo-function-attrs"), ("SimplifyCFG", "simplifycfg"),
    ("Sinking", "sink"), ("StraightLineStrengthReduce", "slsr"), ("TailCallElim", "tailcallelim"),
];

pub fn pipeline_name(class: &str) -> String {
    let class = class.split('<').next().unwrap_or(class).trim_start_matches("llvm::");
    let class = class.strip_suffix("Pass").unwrap_or(class);
    if let Some((_, name)) = IRREGULAR.iter().find(|(it, _)| *it == class) {
        return (*name).to_owned();
    }
    let letters: Vec<char> = class.chars().collect();
    let mut name = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let is_lower = |at: usize| letters.get(at).is_some_and(char::is_ascii_lowercase);
        let starts_word = at > 0 && letter.is_uppercase() && (is_lower(at - 1) || is_lower(at + 1));
        if starts_word && letters[at - 1] != ' ' {
            name.push('-');
        }
        name.push(if *letter == ' ' { '-' } else { letter.to_ascii_lowercase() });
    }
    name
}
