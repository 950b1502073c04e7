"""The command line itself: statuses, options, `env` and `cache`. Nothing here needs CUDA."""

import shutil
import signal

from harness import LIBRARIES, STUNTGPU, CommandTest


class Run(CommandTest):
    def test_ends_as_the_command_does(self):
        self.assertEqual(self.run_program("sh", "-c", "exit 7").returncode, 7)
        self.assertEqual(self.run_program("sh", "-c", "kill -TERM $$").returncode, -signal.SIGTERM)

    def test_has_a_shells_statuses_for_what_cannot_run(self):
        self.assertEqual(self.run_program("./absent").returncode, 127)
        self.assertEqual(self.run_program(self.write("not-executable", "")).returncode, 126)

    def test_passes_arguments_untouched(self):
        words = ["--help", "--", "", "[a,b]", "++", "two words", "--gpu=x"]
        self.assert_prints(self.run_program("printf", r"%s\n", *words), "".join(f"{word}\n" for word in words))

    def test_nests_without_growing_the_environment(self):
        show = ["printenv", "LD_PRELOAD", "LD_LIBRARY_PATH", "ASAN_OPTIONS", "PATH"]
        self.assert_prints(self.run_program(STUNTGPU, "run", "--", *show), self.run_program(*show).stdout)

    def test_keeps_the_users_search_path_after_its_own(self):
        result = self.run_program("printenv", "LD_LIBRARY_PATH", LD_LIBRARY_PATH="/mine")
        self.assert_prints(result, f"{LIBRARIES.resolve()}:/mine\n")

    def test_finds_commands_with_no_path_set(self):
        self.assert_prints(self.call("env", "-u", "PATH", STUNTGPU, "run", "--", "echo"), "\n")

    def test_says_when_its_libraries_are_missing(self):
        result = self.call(shutil.copy(STUNTGPU, self.folder), "run", "--", "true")
        self.assertEqual(result.returncode, 125)
        self.assertIn("libstuntgpu-shim.so is missing", result.stderr)

    def test_completes_words_in_bash(self):
        script = 'eval "$("$0" completion)"; COMP_WORDS=("$0" "$@") COMP_CWORD=$#; _stuntgpu; echo "${COMPREPLY[@]}"'
        for typed, offered in [("ins", "inspect"), ("run --ho", "--host-visible"), ("run --gpu = rtx5", "rtx5090")]:
            self.assert_prints(self.call("bash", "-c", script, STUNTGPU, *typed.split()), offered + "\n")

    def test_has_help_and_a_version(self):
        self.assertIn("--engine auto|interpreter|jit", self.stuntgpu("run", "--help").stdout)
        self.assertIn("Examples:", self.stuntgpu("sweep", "--help").stdout)
        self.assertNotIn("--sarif", self.stuntgpu("cache", "--help").stdout)
        self.assertRegex(self.stuntgpu("--version").stdout, r"^stuntgpu \d+\.\d+\.\d+\n$")


class WrongCalls(CommandTest):
    def assert_refused(self, result, phrase):
        self.assertEqual((result.returncode, result.stdout), (125, ""))
        self.assertRegex(result.stderr, "^stuntgpu: ")
        self.assertIn(phrase, result.stderr)

    def test_wrong_words(self):
        for arguments, phrase in [
            ("", "no command given"),
            ("rnu -- echo", "did you mean 'run'?"),
            ("run", "nothing to run"),
            ("run echo", "-- COMMAND"),
            ("run --engin=jit -- echo", "did you mean '--engine'?"),
            ("run --engine interpeter -- echo", "did you mean 'interpreter'?"),
            ("run --gpu a10 -- echo", "did you mean 'a100'?"),
            ("run --gpu absent.toml -- echo", "absent.toml"),
            ("run --threads 0 -- echo", "--threads: '0' is not a whole number"),
            ("run --config absent.toml -- echo", "cannot read absent.toml"),
            ("run --timeout soon -- echo", "--timeout: 'soon' is not a time"),
            ("run --memory 64MiBs -- echo", "--memory: '64MiBs' is not a size"),
            ("run --fail cudaMalloc -- echo", "CALL[@N]=ERROR"),
            ("run --fail cuMemAlloc_v2=2 -- echo", "--fail: unknown call 'cuMemAlloc_v2'; did you mean 'cuMemAlloc'?"),
            ("run --fail cudaMalloc@0=2 -- echo", "'0' is not a whole number"),
            ("run --fail cudaFree=cudaErrorInvalidVal -- echo", "did you mean 'cudaErrorInvalidValue'?"),
            ("run --fail cudaGetErrorString=1 -- echo", "returns no status"),
            ("run --report absent/report.json -- echo", "cannot write the report"),
            ("run --report same.json --trace ./same.json -- echo", "cannot both be written"),
            ("run --check=, -- echo", "--check: the value is empty"),
            ("run --check race -- echo", "did you mean --check=race?"),
            ("sweep --call cudaMemcopy -- echo", "did you mean 'cudaMemcpy'?"),
            ("sweep --run-timeout 0 -- echo", "--run-timeout: '0' is not a time"),
            ("env -- echo", "only run and sweep"),
            ("cache clean", "did you mean 'clear'?"),
            ("inspect absent", "cannot read absent"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(self.stuntgpu(*arguments.split()), phrase)

    def test_output_that_cannot_be_written_is_an_error(self):
        for command in "env", "completion", "gpus":
            self.assert_refused(self.call("sh", "-c", f'"$0" {command} >/dev/full', STUNTGPU), "No space left")

    def test_a_variable_from_a_file_with_crlf(self):
        self.assertIn("T4", self.stuntgpu("smi", "-L", STUNTGPU_GPU="t4\r").stdout)

    def test_wrong_variables(self):
        self.assert_refused(self.run_program("echo", STUNTGPU_THREDS="1"), "did you mean 'STUNTGPU_THREADS'?")
        self.assert_refused(self.run_program("echo", STUNTGPU_ENGINE="jet"), "STUNTGPU_ENGINE: unknown engine 'jet'")
        self.assert_prints(self.run_program("true", STUNTGPU_DUMP="", STUNTGPU_JIT_CPU="haswell"), "")

    def test_wrong_files(self):
        for text, phrase in [
            ("\ncache_dir = 'x'", "stuntgpu.toml:2: unknown key 'cache_dir'; did you mean 'cache-dir'?"),
            ("engine = 'jet'", "stuntgpu.toml:1: unknown engine 'jet'"),
            ("threads = 1.5", "stuntgpu.toml:1: '1.5' is not a whole number"),
            ("threads = [1]", "stuntgpu.toml:1: threads takes"),
            ("\ngpu = 'h10'", "stuntgpu.toml:2: unknown GPU 'h10'; did you mean 'h100'?"),
            ("later = 1\nversion = 2", "stuntgpu.toml:2: version 2 needs a newer stuntgpu"),
            ("fail = ['cuInit=1',\n'cuInnit=1']", "stuntgpu.toml:2: unknown call 'cuInnit'; did you mean 'cuInit'?"),
            ("[[rules]]", "stuntgpu.toml:1: unknown key 'rules'; did you mean 'rule'?"),
            ("[[rule]]\nerror = 2\ncall = 'cudaMaloc*'", "stuntgpu.toml:3: unknown call 'cudaMaloc*'"),
            (
                "[[rule]]\ncall = 'cuInit'\nerror = 'CUDA_ERROR_NODEVICE'",
                "stuntgpu.toml:3: 'CUDA_ERROR_NODEVICE' is",
            ),
            ("[[rule]]\ncall = ['cuInit',\n'cudaFre']\nerror = 2", "stuntgpu.toml:3: unknown call 'cudaFre'"),
            ("[[rule]]\ndealy = 1", "stuntgpu.toml:2: unknown key 'dealy'; did you mean 'delay'?"),
            ("[[rule]]\nprobability = 25", "stuntgpu.toml:2: '25' is not a probability"),
            ("[[rule]]\nthreads = 1", "stuntgpu.toml:2: threads belongs to no rule"),
            ("\n[[rule]]\ncall = 'cuInit'", "stuntgpu.toml:2: the rule does nothing"),
            ("[[rule]]\ncall = 'cuInit'\ndevice-fault = 'lost'\ndevice = 1", "needs --count 2"),
            ("g\0p\0u\0", "save it as UTF-8"),
            ("\n\nengine = jit", "stuntgpu.toml:3: "),
        ]:
            with self.subTest(text):
                self.write("stuntgpu.toml", text)
                self.assert_refused(self.run_program("echo"), phrase)


class Settings(CommandTest):
    def test_a_flag_beats_a_variable_which_beats_the_file(self):
        show = ["--", "printenv", "STUNTGPU_THREADS"]
        self.write("stuntgpu.toml", "threads = 1")
        self.assert_prints(self.stuntgpu("run", *show), "1\n")
        self.assert_prints(self.stuntgpu("run", *show, STUNTGPU_THREADS="2"), "2\n")
        self.assert_prints(self.stuntgpu("run", "--threads=3", *show, STUNTGPU_THREADS="2"), "3\n")

    def test_a_named_file_replaces_the_default_and_anchors_its_paths(self):
        self.write("stuntgpu.toml", "not TOML")
        self.write("ci/options.toml", "cache-dir = 'kernels'")
        result = self.stuntgpu("run", "--config", "ci/options.toml", "--", "printenv", "STUNTGPU_CACHE_DIR")
        self.assert_prints(result, f"{self.folder}/ci/kernels\n")

    def test_reads_a_file_saved_on_windows(self):
        self.write("stuntgpu.toml", '\ufeffgpu = "A100"\r\nthreads = "2"\r\n')
        self.assert_prints(self.run_program("printenv", "STUNTGPU_THREADS"), "2\n")

    def test_env_keeps_values_as_text(self):
        folder = '/it\'s $(echo a) `echo b` "$HOME" \\ \n*'
        exports = self.stuntgpu("env", "--cache-dir", folder).stdout
        self.assert_prints(self.call("sh", "-c", exports + "printenv STUNTGPU_CACHE_DIR"), folder + "\n")


class Cache(CommandTest):
    def test_is_empty_before_its_folder_exists(self):
        expected = f"folder:  {self.folder}/.cache/stuntgpu\nentries: 0\nsize:    0 B\n"
        self.assert_prints(self.stuntgpu("cache"), expected)

    def test_counts_and_clears_only_its_own_files(self):
        for name in ["a" * 32 + ".code", "b" * 32 + ".code", "c" * 32 + ".code.tmp123"]:
            self.write(name, "x" * 1024)
        others = {self.write(name, "keep") for name in ["notes.txt", "notes.code", "my.code.tmpl", "inner/d.code"]}

        shown = self.stuntgpu("cache", "--cache-dir", self.folder)
        self.assert_prints(shown, f"folder:  {self.folder}\nentries: 2\nsize:    3.0 KiB\n")
        self.assertIn("removed: 2", self.stuntgpu("cache", "clear", "--cache-dir", self.folder).stdout)
        self.assertEqual({path for path in self.folder.rglob("*") if path.is_file()}, others)
