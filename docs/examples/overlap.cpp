// Converts video frames from BGRA to RGB, host to host. Upload, kernel and download each have a stream, and work on
// different frames at once, so the whole takes about as long as its slowest stage.
//
//   overlap [FRAMES]

#include <algorithm>
#include <array>
#include <ptxdma/mirrored_array.hpp>
#include <random>

#include "bgra_to_rgb.ptxdma.hpp"
#include "example.hpp"

namespace {

constexpr size_t kPixels = size_t{1080} * 1920;

class Converter {
 public:
  explicit Converter(size_t frames) : frames_(frames), bgra_(frames * kPixels), rgb_(frames * kPixels) {}

  void upload(ptxdma::StreamHandle stream, size_t frame) {
    ptxdma::upload_async(stream, on_device(bgra_, frame), on_host(bgra_, frame));
  }
  void convert(ptxdma::StreamHandle stream, size_t frame) {
    kernel_.launch(stream, {.bgra = on_device(bgra_, frame), .rgb = on_device(rgb_, frame)});
  }
  void download(ptxdma::StreamHandle stream, size_t frame) {
    ptxdma::download_async(stream, on_host(rgb_, frame), on_device(rgb_, frame));
  }

  /// Starts after the stream's earlier work, and its later work waits for the last download.
  void overlapped(ptxdma::StreamHandle uploading) {
    for (size_t frame = 0; frame < frames_; ++frame) {
      upload(uploading, frame);
      ptxdma::wait_for(converting_, uploading);
      convert(converting_, frame);
      ptxdma::wait_for(downloading_, converting_);
      download(downloading_, frame);
    }
    ptxdma::wait_for(uploading, downloading_);
  }

  /// The least that overlapping can take: many hosts are slower each way while both are in use.
  void copy_both_ways(ptxdma::StreamHandle uploading) {
    ptxdma::wait_for(downloading_, uploading);
    for (size_t frame = 0; frame < frames_; ++frame) {
      upload(uploading, frame);
      download(downloading_, frame);
    }
    ptxdma::wait_for(uploading, downloading_);
  }

  void make_up_frames() { std::ranges::generate(bgra_.host(), std::mt19937()); }

  bool is_right() const {
    return std::ranges::equal(bgra_.host(), rgb_.host(), [](uint32_t bgra, Rgb rgb) {
      return rgb == Rgb{static_cast<uint8_t>(bgra >> 16), static_cast<uint8_t>(bgra >> 8), static_cast<uint8_t>(bgra)};
    });
  }

 private:
  using Rgb = std::array<uint8_t, 3>;

  template <class Pixel>
  static std::span<std::byte> on_host(ptxdma::MirroredArray<Pixel>& video, size_t frame) {
    return std::as_writable_bytes(video.host().subspan(frame * kPixels, kPixels));
  }
  template <class Pixel>
  static ptxdma::DevicePointer on_device(const ptxdma::MirroredArray<Pixel>& video, size_t frame) {
    return video.device() + frame * kPixels * sizeof(Pixel);
  }

  size_t frames_;
  ptxdma::MirroredArray<uint32_t> bgra_;
  ptxdma::MirroredArray<Rgb> rgb_;
  ptxdma::kernels::bgra_to_rgb::Kernel kernel_;
  ptxdma::Stream converting_;
  ptxdma::Stream downloading_;
};

double median_milliseconds(ptxdma::StreamHandle stream, const std::function<void()>& enqueue) {
  const ptxdma::EventTimer timer;
  std::array<double, 3> seconds{};
  for (double& time : seconds) time = timer.seconds(stream, enqueue);
  std::ranges::sort(seconds);
  return 1e3 * seconds[1];
}

bool overlaps(size_t frames) {
  const ptxdma::Context context;
  const ptxdma::Stream stream;
  Converter converter(frames);
  converter.make_up_frames();
  // Checked first, while a stage that ran too early would still find nothing of an earlier run.
  converter.overlapped(stream);
  stream.synchronize();
  if (!converter.is_right()) return false;

  const auto time_alone = [&](auto stage) {
    return median_milliseconds(stream, [&] {
      for (size_t frame = 0; frame < frames; ++frame) (converter.*stage)(stream, frame);
    });
  };
  const double upload = time_alone(&Converter::upload);
  const double kernel = time_alone(&Converter::convert);
  const double download = time_alone(&Converter::download);
  const double both_ways = median_milliseconds(stream, [&] { converter.copy_both_ways(stream); });
  const double together = median_milliseconds(stream, [&] { converter.overlapped(stream); });
  std::printf("%zu frames: upload %.2f ms, kernel %.2f ms, download %.2f ms\n", frames, upload, kernel, download);
  std::printf("upload beside download, with no kernel: %.2f ms\n", both_ways);
  std::printf("overlapped: %.2f ms, %.3f times the slowest stage\n", together,
              together / std::max({upload, kernel, download}));
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  return run_gpu_example([&] { return overlaps(argc > 1 ? std::stoul(argv[1]) : 64); });
}
