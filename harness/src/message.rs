//! Picks from a driver's or a tool's log the words that tell one bug from another.

use std::sync::LazyLock;

use regex_lite::Regex;

const LONGEST: usize = 200;
const FRAMES: usize = 3;

/// What follows these words is the node at which bad code came to light, which varies with the shader.
pub(crate) const CANNOT_SELECT: &str = "LLVM ERROR: Cannot select";

/// Libraries that a fault passes through, and does not start in.
const BYSTANDERS: [&str; 5] = ["libc.", "libc-", "libpthread", "libstdc++", "libgcc_s"];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns in this file are valid")
}

/// A program's last words. A Rust panic, and an error of ACO's, go on to later lines.
static FATAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"panicked at .*\n.*|ACO ERROR:\s*(?:In file .*\n)?.*|SPIR-V parsing FAILED:\s*(?:In file .*\n)?.*",
        r"|(?:\S+:\d+:? .*)?(?:[Aa]ssertion\b|ASSERT|ABORT|UNREACHABLE|UNIMPLEMENTED|LLVM ERROR|AddressSanitizer).*",
        r"|what\(\):.*|(?:double free|free\(\)|malloc\(\)|corrupted |\*\*\* stack smashing).*",
    ))
});

static ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(?:error|fatal|validation failed)\b[: ].*"));

/// What differs from one shader, run or machine to the next, and what stands for it.
static VARYING: LazyLock<[(Regex, &str); 9]> = LazyLock::new(|| {
    [
        (r"(^|[\s'`(\[=])[\w.~+-]*(?:/[\w.+-]+)*/([\w.+-]*[A-Za-z][\w.+-]*)", "$1$2"),
        (r"(End of input reached) while decoding.*", "$1"),
        // Of an instruction that ACO prints, only the opcode.
        (r": +(?:l?v|s)\d+b?: .*? = (\w+).*", ": $1"),
        (r"\.tmp\w+", "TEMP"),
        (r"%[\w.]+", "%ID"),
        (r"\b0x[0-9a-fA-F]+", "N"),
        (r"\b(ssa_|block_|BB|_|v|s)\d+\b", "${1}N"),
        (r"\b\d+(?:\.\d+)?\b", "N"),
        (r"\s+", " "),
    ]
    .map(|(text, stand_in)| (pattern(text), stand_in))
});

/// A file and line of the program's own source, which tell apart two assertions with one text.
static LOCATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w.+-]+\.(?:c|cc|cpp|h|hpp|rs):\d+"));

/// A frame as glibc prints it: its library, and its symbol or else its offset.
static FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:.*/)?([^/(]+)\((?:([^+)]+)\+\w+|(\+\w+))\)"));

static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:too (?:many|much) \w|(?:shader|program) is too (?:large|big|complex)|exceeds? (?:the )?(?:\w+ )?(?:maximum|limit))",
    )
});

/// The complaint, if it is of a limit on resources. A compiler's check on itself is a bug whatever it says.
pub(crate) fn limit(log: &str) -> Option<String> {
    let is_bug = ["ssert", "ASSERT", "panicked", "ACO ERROR"].iter().any(|check| log.contains(check));
    if is_bug { None } else { log.lines().find(|line| LIMIT.is_match(line)).map(normalise) }
}

/// Whether the program said that it has a bug.
pub(crate) fn is_fatal(log: &str) -> bool {
    FATAL.is_match(log)
}

/// The assertion, or else the first error.
pub(crate) fn complaint(log: &str) -> Option<String> {
    let found = FATAL.find(log).or_else(|| ERROR.find(log))?;
    Some(normalise(found.as_str()))
}

/// A warning is not why a program failed.
pub(crate) fn last_line(log: &str) -> Option<String> {
    log.lines().rfind(|line| !line.trim().is_empty() && !line.starts_with("warning:")).map(normalise)
}

/// The innermost frames in the driver. There are none for a fault in code that the driver generated,
/// since all such faults have the same callers.
pub(crate) fn top_frames(log: &str) -> Option<String> {
    let (_, trace) = log.rsplit_once("stack trace:")?;
    let frames = trace.trim_start().lines().map_while(|line| FRAME.captures(line));
    let names: Vec<String> = frames
        .filter(|frame| !BYSTANDERS.iter().any(|name| frame[1].starts_with(name)))
        .take(FRAMES)
        .map(|frame| match frame.get(2) {
            Some(symbol) => symbol.as_str().into(),
            None => format!("{}{}", &frame[1], &frame[3]),
        })
        .collect();
    (!names.is_empty()).then(|| names.join(" < "))
}

fn normalise(text: &str) -> String {
    let (mut normal, rest) = match LOCATION.find(text) {
        Some(location) => (location.as_str().to_owned(), &text[location.end()..]),
        None => (String::new(), text),
    };
    let replace =
        |text: String, (pattern, stand_in): &(Regex, &str)| pattern.replace_all(&text, *stand_in).into_owned();
    normal += &VARYING.iter().fold(rest.to_owned(), replace);
    let printable = normal.trim().chars().filter(|c| !c.is_control());
    printable.take(LONGEST).collect::<String>().trim_end_matches(':').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_registers_of_an_instruction_do_not_split_an_error() {
        let log =
            |instruction| format!("ACO ERROR:\n    In file ../aco_validate.cpp:97\n    Must be a VGPR.: {instruction}");
        let [one, other] =
            ["s1: %3, s2: %4 = p_reduce %1, lv1: undef", " s2: %7 = p_reduce %2"].map(|it| complaint(&log(it)));
        assert_eq!([one.unwrap(), other.unwrap()], ["aco_validate.cpp:97 Must be a VGPR.: p_reduce"; 2]);
    }

    #[test]
    fn an_assertion_keeps_its_place_and_loses_its_paths() {
        let log = "warning: slow\nisomer: ../src/nir/nir_opt.c:412: fold: Assertion `i < 4' failed.\n";
        let expected = "nir_opt.c:412: fold: Assertion `i < N' failed.";
        assert_eq!(complaint(log).unwrap(), expected);
    }

    #[test]
    fn a_panic_is_signed_by_its_place_and_its_message() {
        let log = |id| format!("thread 'main' ({id}) panicked at /x/naga-1/src/ir.rs:7:9:\nno handle [{id}]\nnote");
        assert_eq!(complaint(&log(3)), complaint(&log(4000)));
        assert_eq!(complaint(&log(3)).unwrap(), "ir.rs:7:N: no handle [N]");
    }

    #[test]
    fn ids_and_temporary_folders_do_not_split_an_error() {
        let first = complaint("error: /tmp/.tmpAb3/in.spv: line 7: ID '9[%sum]' is undefined");
        let second = complaint("error: /tmp/.tmpZ9z/in.spv: line 81: ID '40[%40]' is undefined");
        assert_eq!(first, second);
        assert_ne!(first, complaint("error: line 7: block is not reachable"));
    }

    #[test]
    fn a_warning_does_not_sign_a_failure() {
        assert_eq!(last_line("no such pass\nwarning: line 3: slow\n\n").unwrap(), "no such pass");
        assert_eq!(last_line("warning: line 3: slow"), None);
    }

    #[test]
    fn a_stated_limit_is_told_from_an_assertion() {
        let stated = "error: Too much shared memory used (40000/32768)";
        assert_eq!(limit(stated).unwrap(), "error: Too much shared memory used (N/N)");
        assert_eq!(limit("a.c:1: f: Assertion `n < 4 && \"too many sources\"' failed."), None);
        assert_eq!(limit("error: unknown opcode"), None);
    }

    #[test]
    fn the_block_in_which_aco_complains_does_not_split_an_error() {
        let log =
            |block| format!("ACO ERROR:\n    In file ../aco_validate.cpp:813\n    RA error in BB{block}:\n s1: %65");
        assert_eq!(complaint(&log(1)), complaint(&log(27)));
        assert_eq!(complaint(&log(1)).unwrap(), "aco_validate.cpp:813 RA error in BBN");
    }

    #[test]
    fn frames_skip_the_c_library_and_lose_their_addresses() {
        let log = "stack trace:\n/lib/libc.so.6(abort+0xd3)[0x7f01]\n/lib/libvk.so(+0x1a2b)[0x7f02]\n\
            /lib/libvk.so(compile+0x10)[0x7f03]\n";
        assert_eq!(top_frames(log).unwrap(), "libvk.so+0x1a2b < compile");
    }

    #[test]
    fn a_fault_in_generated_code_has_no_frames() {
        assert_eq!(top_frames("stack trace:\n[0x7f01]\n/lib/libvk.so(+0x1a)[0x7f02]"), None);
    }
}
