// Arguments in, an exit code out.
#include <CLI/CLI.hpp>

#include <cstdio>

#include "commands.hpp"
#include "numbers.hpp"
#include "outputs.hpp"
#include "runtime/settings.hpp"
#include "signals.hpp"
#include "support/escape.hpp"

namespace tile_verify::cli {
namespace {

constexpr Index kMostCases = Index{1} << 40;

template <class Target, class T>
void add_number(CLI::App& command, const std::string& name, Target& target, T least, T most, const std::string& help) {
  const auto parse = [=, &target](const std::string& text) { target = parse_number(name, text, least, most); };
  command.add_option_function<std::string>(name, parse, help)->type_name("N");
}

void add_seed(CLI::App& command, std::uint64_t& seed) {
  add_number(command, "--seed", seed, std::uint64_t{0}, ~std::uint64_t{0}, "Decides the cases (default 1)");
}

// An empty name is usually a shell variable that was never set.
CLI::Option* add_path(CLI::App& command, const char* name, std::string& target, const char* kind, const char* help) {
  const auto complaint = [](const std::string& text) { return std::string(text.empty() ? "the name is empty" : ""); };
  return command.add_option(name, target, help)->type_name(kind)->check(complaint);
}

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) throw BadInput(fmt::format("--shard: '{}' is not I/N, such as 0/4", text));
  const auto count = parse_number<Index>("--shard N", text.substr(slash + 1), 1, 1 << 20);
  return {parse_number<Index>("--shard I", text.substr(0, slash), 0, count - 1), count};
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "tile-verify " TILE_VERIFY_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(
        "Exit: 0 all that was checked is right, 1 a kernel is wrong, 2 bad usage or a refused file, 3 no verdict.");
    add_run();
    add_check();
    add_case_commands();
    add_gen();
    add_format_commands();
  }

  Exit run(int argc, char** argv) {
    try {
      app_.parse(take_program(argc, argv), argv);
      // Asked for only now, so that a misspelled one is named.
      if (app_.get_subcommands().empty()) throw CLI::RequiredError("A subcommand");
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() != 0) throw BadInput(fmt::format("{}; see tile-verify --help", error.what()));
      app_.exit(error);
    }
    return exit_;
  }

 private:
  CLI::App& add_command(const char* name, const char* help, std::function<Exit()> body) {
    return *app_.add_subcommand(name, help)->callback([this, body = std::move(body)] { exit_ = body(); });
  }

  CLI::App& add_case_command(const char* name, const char* help, std::function<Exit()> body) {
    CLI::App& command = add_command(name, help, std::move(body));
    command.add_option("CASE", file_, "A case file")->required();
    return command;
  }

  static void add_optional(CLI::App& command, const char* name, std::optional<std::string>& target, const char* help) {
    command.add_option_function<std::string>(name, [&target](const std::string& text) { target = text; }, help);
  }

  // The words of run's program are not ours to parse. Returns how many come before them.
  int take_program(int argc, char** argv) {
    if (argc < 2 || std::string_view(argv[1]) != "run") return argc;
    int own = 2;
    while (own < argc && argv[own][0] == '-' && std::string_view(argv[own]) != "--") {
      const CLI::Option* option = app_.get_subcommand("run")->get_option_no_throw(argv[own]);
      own = std::min(argc, own + (option != nullptr && option->get_expected_min() > 0 ? 2 : 1));
    }
    run_.words.assign(argv + own + (own < argc && std::string_view(argv[own]) == "--" ? 1 : 0), argv + argc);
    return own;
  }

  void add_run() {
    CLI::App& command = add_command("run", "Run a CUDA program on the CPU, and check every launch",
                                    [this] { return run_program_command(run_); });
    command.add_option("PROGRAM", "The program and its arguments, after --")->type_name("...");
    command.add_option("--gpu", run_.gpu, "The card, such as sm_90 or H100 (default sm_80)")->type_name("NAME");
    add_number(command, "--multiprocessors", run_.multiprocessors, 1U, runtime::kMostMultiprocessors,
               "How many it has (default 4)");
    add_number(command, "--step-limit", run_.step_limit, std::uint64_t{1}, ~std::uint64_t{0},
               "Instructions that the warps of one block may execute (default: no limit)");
    add_number(command, "--threads", run_.threads, 1, runtime::kMostHostThreads,
               "Of this machine, for one launch (default: one for each core)");
    add_path(command, "--allow", run_.allow, "FILE", "Faults that are known, and fail nothing");
    add_path(command, "--write-allow", run_.write_allow, "FILE", "Add this run's faults to such a file");
    add_path(command, "--junit", run_.junit, "FILE", "Write a JUnit report");
    add_path(command, "--json", run_.json, "FILE", "Write a JSON report");
  }

  void add_check() {
    CLI::App& command = add_command("check", "Hold a kernel to the oracle", [this] { return check(check_); });
    command.add_option("FILE", check_.files, "Cases, families, consumers or models; with none, generated cases");
    command.add_option("--backend", check_.backend, "Where the kernel runs")
        ->check(CLI::IsMember({"auto", "host", "ptx", "cuda"}));
    command.add_flag("--bulk", check_.bulk, "Without a FILE: draw cases that move by bulk copies")->excludes("FILE");
    add_number(command, "--cases", check_.cases, Index{0}, kMostCases,
               "Cases to draw (default 10000, or 1000 from a file)");
    add_seed(command, check_.seed);
    add_number(command, "--time", check_.seconds, 0.0, 1e9, "Stop drawing cases after so many seconds, for each file");
    command
        .add_option_function<std::string>(
            "--shard", [this](const std::string& text) { check_.shard = parse_shard(text); }, "Run part I of N, from 0")
        ->type_name("I/N");
    add_number(command, "--threads", check_.threads, 1, 1024,
               "Threads to use (default: OMP_NUM_THREADS, or every core)");
    add_path(command, "--out", check_.out, "DIR", "Where failures are saved (default failures)");
    add_path(command, "--junit", check_.junit, "FILE", "Write a JUnit report; - is standard output");
    add_path(command, "--json", check_.json, "FILE", "Write a JSON report; - is standard output");
    add_path(command, "--allow", check_.allow, "FILE", "Count the faults that it lists, and fail for none of them");
    add_path(command, "--write-allow", check_.write_allow, "FILE", "Run on past faults, and add them to such a list");
  }

  void add_case_commands() {
    CLI::App& expected = add_command("expect", "Write the oracle's output as .npy",
                                     [this] { return expect(file_, tensor_, output_path(out_, Writes::Array)); });
    expected.add_option("FILE", file_, "A case file, or a GGUF or safetensors model")->required();
    add_optional(expected, "--tensor", tensor_, "The model's tensor");
    add_path(expected, "-o,--output", out_, "FILE", "The .npy file; bf16 is written as uint16 bits")->required();

    CLI::App& compared =
        add_case_command("compare", "Judge an output made anywhere", [this] { return compare(file_, *actual_); });
    add_optional(compared, "ACTUAL", actual_, "The output, as .npy");
    compared.get_option("ACTUAL")->required();

    add_case_command("walk", "Show who visits what", [this] {
      return walk(file_, as_json_);
    }).add_flag("--json", as_json_, "Print the trace as JSON");

    add_case_command("explain", "Trace one cell", [this] { return explain(file_, at_); })
        .add_option("--at", at_, "Its coordinates, such as 1,17,3")
        ->required();

    CLI::App& drawn = add_case_command("draw", "Draw a case as an HTML page",
                                       [this] { return draw(file_, actual_, output_path(out_)); });
    add_optional(drawn, "ACTUAL", actual_, "An output as .npy, whose wrong cells are marked");
    add_path(drawn, "-o,--output", out_, "FILE", "The page")->required();
  }

  void add_gen() {
    CLI::App& command = add_command("gen", "Write generated cases", [this] { return gen(gen_); });
    command.add_option("FILE", gen_.file, "A family; with none, the cases that check draws");
    add_number(command, "--cases", gen_.cases, Index{1}, kMostCases, "How many (default 10)");
    add_seed(command, gen_.seed);
    add_path(command, "--out", gen_.out, "DIR", "The folder")->required();
  }

  void add_format_commands() {
    CLI::App& started =
        add_command("init", "Write a family to start from", [this] { return init(starter_, entry_, out_); });
    started
        .add_option("NAME", starter_.name,
                    "A format or layout, which `formats` lists; or prefill, merge or routed_matmul")
        ->required();
    add_path(started, "--kernel", starter_.source, "FILE", "Its .cu or .ptx file (default kernel.cu)");
    add_optional(started, "--entry", entry_, "The kernel's name (default: a .ptx file's only one)");
    started.add_flag("--writer", starter_.writer,
                     "The kernel writes the cache by slot, or quantizes to the format or type");
    add_path(started, "-o,--output", out_, "FILE", "The family (default: the kernel's file, as .json)");

    CLI::App& listed =
        add_command("formats", "List the named formats and layouts", [this] { return formats(starter_); });
    listed.add_option("NAME", starter_.name, "Show what this one stands for");
    listed.add_flag("--writer", starter_.writer, "Show a layout as an output");
  }

  CLI::App app_{"Checks that a GPU kernel visits the right tiles, touches the right bytes and produces the right bits.",
                "tile-verify"};
  Exit exit_ = Exit::Right;
  RunArguments run_;
  CheckArguments check_;
  GenArguments gen_;
  StarterOptions starter_;
  std::string file_;
  std::string out_;
  std::string at_;
  std::optional<std::string> tensor_;
  std::optional<std::string> actual_;
  std::optional<std::string> entry_;
  bool as_json_ = false;
};

Exit run_and_report(int argc, char** argv) {
  try {
    const Exit exit = CommandLine().run(argc, argv);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return exit;
    print_error(BadInput("standard output cannot be written"));
    return exit == Exit::Wrong || interrupted() ? exit : Exit::BadInput;
  } catch (const BadInput& error) {
    print_error(error);
    return Exit::BadInput;
  } catch (const std::bad_alloc& error) {
    print_error(std::runtime_error(memory_complaint(error)));
  } catch (const std::exception& error) {
    print_error(error);
  }
  return Exit::NoVerdict;
}

}  // namespace

void print_error(const std::exception& error) {
  const bool one_line = dynamic_cast<const Refused*>(&error) != nullptr;
  std::fflush(stdout);
  std::fputs(("tile-verify: " + (one_line ? printable(error.what()) : printable_lines(error.what())) + '\n').c_str(),
             stderr);
}

}  // namespace tile_verify::cli

int main(int argc, char** argv) {
  using namespace tile_verify::cli;
  return static_cast<int>(guarding_the_end([&] { return run_and_report(argc, argv); }));
}
