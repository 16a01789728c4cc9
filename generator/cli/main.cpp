#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "cli/commands.hpp"
#include "ptxdma/errors.hpp"

namespace {

namespace cli = ptxdma::cli;

void add_repeated(CLI::App* command, const char* flag, std::vector<std::string>& values, const char* form,
                  const char* help) {
  command->add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
}

int dispatch(int argc, char** argv) {
  cli::Options options;
  for (int i = 2; i < argc; ++i) options.words.emplace_back(argv[i]);
  int exit_code = 0;
  CLI::App app("Turns a JSON description of a data transfer into a PTX kernel.", "ptxdma");
  app.set_version_flag("--version", "ptxdma " PTXDMA_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 on success, 2 for a bad spec, command line or input file, 1 for any other failure.");

  const auto add_command = [&](const char* name, const char* help, void (*action)(const cli::Options&)) {
    CLI::App* command = app.add_subcommand(name, help)->callback([&options, action] { action(options); });
    command->add_option("SPEC", options.spec, "The transfer's JSON file")->type_name("FILE")->required();
    return command;
  };
  CLI::App* gen = add_command("gen", "Write NAME.ptx and NAME.manifest.json", cli::gen);
  CLI::App* run = add_command("run", "Run the kernel on the GPU, or on the emulator if there is none", cli::run);
  CLI::App* check = add_command("check", "Emulate the kernel, looking for wrong results and races", cli::check);
  CLI::App* explain = add_command("explain", "Show the plan and what it costs", cli::explain);
  CLI::App* tune = add_command("tune", "Search for the fastest schedule on the GPU", cli::tune);
  CLI::App* bench = app.add_subcommand("bench", "Time kernels on the GPU beside a plain copy");
  bench->callback([&] { exit_code = cli::bench(options); });
  CLI::App* devices = app.add_subcommand("devices", "List the GPUs, and time copies on them and to and from the host");
  devices->callback([&] { exit_code = cli::devices(options); });

  gen->add_option("-o,--output", options.directory, "Where to write; made if missing")->type_name("DIR")->required();
  gen->add_option("--header", options.header, "Also write a C++ header that embeds and launches the kernel")
      ->type_name("FILE");
  add_repeated(gen, "--arch", options.archs, "sm_NN",
               "The oldest GPU to serve (default: sm_75); repeat for a module each");
  for (CLI::App* command : {check, explain}) {
    command->add_option("--arch", options.arch, "The oldest GPU to serve (default: sm_75)")->type_name("sm_NN");
  }
  for (CLI::App* command : {run, check, bench, tune}) {
    add_repeated(command, "--set", options.sizes, "NAME=VALUE", "A run-time size (default: its typical value)");
  }
  for (CLI::App* command : {run, check}) {
    add_repeated(command, "--in", options.inputs, "BUFFER=FILE", "A buffer's raw bytes (default: random data)");
  }
  add_repeated(run, "--out", options.outputs, "BUFFER=FILE", "Where to save a buffer afterwards");
  run->add_option("--device", options.device, "cpu is the emulator")->check(CLI::IsMember({"gpu", "cpu"}));
  tune->add_option("-o,--output", options.output, "Where to write the tuned spec (default: standard output)")
      ->type_name("FILE");
  tune->add_option("--seconds", options.seconds, "Start no candidate after this long (default: 30)")
      ->check(CLI::Range(0.0, 86400.0));
  bench->add_option("SPEC", options.specs, "The transfers' JSON files, or .jsonl files with a spec on each line")
      ->type_name("FILE")
      ->required();
  bench->add_option("-o,--output", options.output, "Also write the objects of --json to a file")->type_name("FILE");
  bench->add_option("--resume", options.resume)->group("")->multi_option_policy(CLI::MultiOptionPolicy::TakeFirst);
  bench->add_option("--sweep", options.sweep, "Time one spec at each value of a size, as in stride=1:8,16,32")
      ->type_name("NAME=VALUES");
  bench->add_flag("--json", options.json, "Print one JSON object per spec, each on a line");
  bench->add_flag("--graph", options.graph, "Time launches inside a CUDA graph");
  bench->add_flag("--no-check", options.no_check, "Skip the comparison with the reference");
  explain->add_option("--svg", options.svg, "Also draw the tiles")->type_name("FILE");
  devices->add_flag("--no-copies", options.no_copies, "List the properties only");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : cli::kExitBadInput;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return cli::kExitBadInput;
  }
  return exit_code;
}

}  // namespace

int main(int argc, char** argv) {
  // As errors instead of signals, these let half-written outputs be cleaned up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int exit_code = dispatch(argc, argv);
    if (std::fflush(stdout) != 0) throw ptxdma::RunError("cannot write to standard output");
    return exit_code;
  } catch (...) {
    const cli::Failure failure = cli::current_failure();
    cli::complain(failure.message);
    return failure.exit_code;
  }
}
