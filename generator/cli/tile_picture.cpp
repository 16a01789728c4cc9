#include "cli/tile_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/tile_bytes.hpp"

namespace ptxdma::cli {
namespace {

// In pixels.
constexpr int kMargin = 24;
constexpr int kPanelWidth = 360;
constexpr int kPageWidth = 3 * kPanelWidth + 4 * kMargin;
constexpr double kTallestPanel = 480;
constexpr double kTallestLine = 14;
constexpr int kTextLine = 18;

constexpr int64_t kMostLines = 256;
constexpr int64_t kBankBytes = 4 * int64_t{kWarp};

constexpr std::string_view kUnused = "#eeeeee";
constexpr std::string_view kLead = "#aaaaaa";
constexpr std::string_view kTraced = "#000000";

/// Loading warps go from green to violet and storing warps from rose to yellow. Neighbours alternate in lightness.
std::string colour_of(int warp, int warps, bool loads) {
  const double along = static_cast<double>(warp) / std::max(1, warps - 1);
  const auto channel = [&](int from, int to) {
    const double value = from + (to - from) * along;
    return static_cast<int>(warp % 2 == 0 ? value : (value + 255) / 2);
  };
  if (loads) return fmt::format("#{:02x}{:02x}{:02x}", channel(20, 110), channel(170, 80), channel(140, 230));
  return fmt::format("#{:02x}{:02x}{:02x}", channel(220, 235), channel(50, 190), channel(90, 20));
}

/// Rows and runs stay whole unless that would make their bytes too thin to see.
int64_t line_for(int64_t stretch_bytes) { return stretch_bytes <= 1024 ? stretch_bytes : 512; }

/// Lines of bytes, each with a colour.
class Panel {
 public:
  /// Stretches that are longer than a line continue on the next.
  Panel(int64_t stretch_bytes, int64_t width) : width_(width), lines_per_stretch_(ceil_div(stretch_bytes, width)) {}

  void paint(int64_t stretch, int64_t byte, std::string_view colour) {
    const int64_t line = stretch * lines_per_stretch_ + byte / width_;
    lines_ = std::max(lines_, line + 1);
    if (line < kMostLines) cells_[line * width_ + byte % width_] = colour;
  }

  double height() const { return std::min(kTallestPanel, kTallestLine * static_cast<double>(shown())); }

  std::string scale() const {
    const std::string part = lines_ > shown() ? fmt::format("; the first {} of {} lines", shown(), lines_) : "";
    return fmt::format("{} bytes to a line{}", width_, part);
  }

  std::string draw(int left, int top) const {
    const double line_height = height() / static_cast<double>(shown());
    const double thickness = line_height >= 4 ? 1 - 1 / line_height : 1;
    std::map<std::string_view, std::string> paths;
    for (auto first = cells_.begin(); first != cells_.end();) {
      auto past = std::next(first);
      int64_t length = 1;
      while (past != cells_.end() && past->first == first->first + length && past->first % width_ != 0 &&
             past->second == first->second) {
        ++past;
        ++length;
      }
      paths[first->second] +=
          fmt::format("M{0} {1}h{2}v{3:.2g}h-{2}z", first->first % width_, first->first / width_, length, thickness);
      first = past;
    }
    std::string svg = fmt::format(R"svg(<g transform="translate({} {}) scale({:.5g} {:.5g})">)svg", left, top,
                                  kPanelWidth / static_cast<double>(width_), line_height);
    svg += fmt::format(R"(<rect width="{}" height="{}" fill="{}"/>)", width_, shown(), kUnused);
    for (const auto& [colour, path] : paths) svg += fmt::format("\n<path fill=\"{}\" d=\"{}\"/>", colour, path);
    return svg + "</g>\n";
  }

 private:
  int64_t shown() const { return std::min(lines_, kMostLines); }

  int64_t width_;
  int64_t lines_per_stretch_;
  int64_t lines_ = 1;
  std::map<int64_t, std::string> cells_;
};

/// Grows downwards. The only text of the spec's that it shows is identifiers, which need no escaping.
class Page {
 public:
  explicit Page(const plan::Team& team) : team_(team) {}

  void heading(const std::string& words) {
    top_ += kTextLine;
    text(kMargin, 0, words, R"( font-size="16" font-weight="bold")");
    top_ += kTextLine + kTextLine / 2;
  }

  void legend() {
    swatches(team_.specialized ? "DMA warps" : "Warps, loading", team_.dma_warps, true);
    swatches(team_.specialized ? "Consumer warps" : "Warps, storing", team_.consumer_warps, false);
    text(kMargin, 0,
         "Black: the bytes of one store instruction. Dark grey: loaded so that runs can start on sectors. "
         "Light grey: not moved, or padding.");
    top_ += kTextLine;
  }

  void box(const plan::BoxPlan& plan) {
    const plan::Tile& tile = plan.tile;
    Panel source(tile.row_bytes, line_for(tile.row_bytes));
    Panel shared(plan.shared.bytes, kBankBytes);
    Panel destination(tile.lead_bytes + tile.run_bytes, line_for(tile.lead_bytes + tile.run_bytes));
    const std::vector<TileByte> bytes = tile_bytes(plan, team_);
    // Traced bytes go last, since a broadcast puts several bytes in one place.
    for (const bool traced : {false, true}) {
      for (const TileByte& byte : bytes) {
        if (byte.in_first_store != traced) continue;
        const std::string stored =
            byte.storing_warp < 0 ? std::string(kLead) : colour_of(byte.storing_warp, team_.consumer_warps, false);
        source.paint(byte.row, byte.into_row, traced ? kTraced : colour_of(byte.loading_warp, team_.dma_warps, true));
        shared.paint(0, byte.shared_offset, traced ? kTraced : stored);
        destination.paint(byte.run, byte.into_run, traced ? kTraced : stored);
      }
    }

    const std::string loads =
        plan.load.engine == Engine::bulk ? "bulk copies" : fmt::format("{}-byte loads", plan.load.chunk);
    const Transfer& transfer = *plan.box->transfer;
    column(0, "Source: " + transfer.src.buffer,
           fmt::format("{} x {} bytes, in {}", bytes.back().row + 1, tile.row_bytes, loads), source);
    column(1, "Shared memory, across its 32 banks",
           fmt::format("{} bytes, read in {}-byte pieces", plan.shared.bytes, plan.store.piece), shared);
    column(2, "Destination: " + transfer.dst.buffer,
           fmt::format("{} x {} bytes, in {}-byte stores", bytes.back().run + 1, tile.run_bytes, plan.store.word),
           destination);
    top_ += 3 * kTextLine + static_cast<int>(std::max({source.height(), shared.height(), destination.height()}));
  }

  std::string finish() const {
    return fmt::format(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} {1}\" "
        "font-family=\"sans-serif\" font-size=\"13\">\n<rect width=\"{0}\" height=\"{1}\" "
        "fill=\"white\"/>\n{2}</svg>\n",
        kPageWidth, top_ + kMargin, body_);
  }

 private:
  void text(int left, int lines_down, const std::string& words, std::string_view style = "") {
    body_ +=
        fmt::format("<text x=\"{}\" y=\"{}\"{}>{}</text>\n", left, top_ + lines_down * kTextLine + 12, style, words);
  }

  void swatches(const std::string& label, int warps, bool loads) {
    constexpr int kFirst = 150;
    constexpr int kWidth = 28;
    text(kMargin, 0, label);
    for (int warp = 0; warp < warps; ++warp) {
      body_ += fmt::format("<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"16\" fill=\"{}\"/>", kFirst + warp * kWidth,
                           top_, kWidth, colour_of(warp, warps, loads));
      text(kFirst + warp * kWidth + kWidth / 2, 0, std::to_string(warp), R"( text-anchor="middle")");
    }
    top_ += kTextLine + 4;
  }

  void column(int number, const std::string& title, const std::string& facts, const Panel& panel) {
    const int left = kMargin + number * (kPanelWidth + kMargin);
    text(left, 0, title, R"( font-weight="bold")");
    text(left, 1, facts);
    text(left, 2, panel.scale(), R"( fill="#666666")");
    body_ += panel.draw(left, top_ + 3 * kTextLine);
  }

  const plan::Team& team_;
  std::string body_;
  int top_ = 0;
};

}  // namespace

std::string draw_tiles(const Spec& spec, const plan::Plan& plan) {
  Page page(plan.team);
  page.heading(spec.name + ": one tile of each box, and the warps that move it");
  page.legend();
  int number = 0;
  for (const plan::BoxPlan& box : plan.variants.front().boxes) {
    page.heading(fmt::format("Transfer {}, box {}", box.box->transfer_number, number++));
    page.box(box);
  }
  return page.finish();
}

}  // namespace ptxdma::cli
