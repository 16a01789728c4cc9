#include "spec/view_reader.hpp"

#include <fmt/format.h>

#include <bit>

#include "spec/windows.hpp"

namespace ptxdma {
namespace {

constexpr int64_t kLargestAlign = 4096;
constexpr int64_t kLargestPage = int64_t{1} << 30;

std::vector<Polynomial> dense_strides(const std::vector<Polynomial>& shape) {
  std::vector<Polynomial> strides(shape.size(), 1);
  for (size_t axis = shape.size() - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * shape[axis];
    strides[axis - 1].check_limits();
  }
  return strides;
}

class ViewReader {
 public:
  ViewReader(const Field& field, const Transfer& transfer, Access access, std::vector<Polynomial> extents, Scope& scope)
      : field_(field), transfer_(transfer), access_(access), extents_(std::move(extents)), scope_(scope) {}

  View read() {
    if (!field_.is_string() && !field_.is_object()) {
      field_.refuse(R"(is not a view; write a buffer's name, or {"buffer": name, ...})");
    }
    if (field_.is_object())
      field_.allow_keys({"buffer", "array", "start", "step", "strides", "offset", "align", "index"});
    view_.buffer =
        scope_.use_buffer(field_.is_string() ? field_ : field_.get("buffer", R"("x")"), access_, read_align());
    if (const auto index = find("index")) read_index(*index);
    if (const auto array = find("array")) {
      read_box(*array);
    } else {
      read_strides();
    }
    if (view_.index && view_.index->out_of_range == OutOfRange::error) {
      Index& index = *view_.index;
      index.site = scope_.add_index_site(
          {find("index")->path(), index.buffer, index.extent, index.dtype != IndexType::u32, index.block});
    }
    return std::move(view_);
  }

 private:
  std::optional<Field> find(std::string_view key) const { return field_.is_object() ? field_.find(key) : std::nullopt; }
  size_t rank() const { return extents_.size(); }
  bool halo_is_in_memory() const { return access_ == Access::read && transfer_.halo.boundary == Boundary::memory; }

  std::vector<Polynomial> read_per_axis(std::string_view key, int64_t otherwise) const {
    std::vector<Polynomial> values;
    if (const auto list = find(key)) {
      for (const Field& item : list->one_per_axis(rank())) values.push_back(scope_.expression(item));
    }
    values.resize(rank(), otherwise);
    return values;
  }

  int64_t read_align() const {
    const auto field = find("align");
    if (!field) return transfer_.element_bytes;
    const int64_t align = field->integer(1, kLargestAlign);
    if (!std::has_single_bit(static_cast<uint64_t>(align))) field->refuse("is not a power of two; use one, such as 16");
    return std::max<int64_t>(align, transfer_.element_bytes);
  }

  void read_index(const Field& field) {
    field.allow_keys({"buffer", "dtype", "extent", "axis", "offset", "stride", "block", "start", "out_of_range"});
    Index& index = view_.index.emplace();
    index.dtype = static_cast<IndexType>(field.get("dtype", R"("i32")").choice({"i32", "u32", "i64"}));
    index.buffer = scope_.use_buffer(field.get("buffer", R"("ids")"), Access::read, bytes_of(index.dtype));
    if (const auto axis = field.find("axis")) index.axis = static_cast<int>(axis->integer(0, std::ssize(extents_) - 1));
    if (const auto offset = field.find("offset")) index.offset = scope_.expression(*offset);
    if (const auto stride = field.find("stride")) index.stride = scope_.expression(*stride);
    if (const auto block = field.find("block")) index.block = block->integer(1, kLargestPage);
    if (const auto start = field.find("start")) index.start = scope_.non_negative(*start);
    if (const auto policy = field.find("out_of_range")) {
      index.out_of_range = static_cast<OutOfRange>(policy->choice({"error", "skip", "zero"}));
      if (access_ == Access::write && index.out_of_range == OutOfRange::zero) {
        policy->refuse(R"(applies only to a source, since there is no row to clear; use "skip" or "error")");
      }
    }
    if (field.find("extent") || !find("array")) set_rows(scope_.non_negative(field.get("extent", "1024")));

    const Halo::Radius radius = transfer_.halo.radius[index.axis];
    if (access_ == Access::read && radius.before + radius.after > 0 &&
        (halo_is_in_memory() || index.out_of_range == OutOfRange::skip)) {
      field.fail(fmt::format(R"(an indexed axis takes no halo with "{}"; set the halo's radius on axis {} to 0)",
                             halo_is_in_memory() ? "memory" : "skip", index.axis));
    }
  }

  void set_rows(const Polynomial& rows) { view_.index->extent = extents_[view_.index->axis] = rows; }

  void read_strides() {
    for (const std::string_view key : {"start", "step"}) {
      if (const auto stray = find(key)) stray->refuse(R"(needs "array"; add the full shape of the array)");
    }
    if (const auto offset = find("offset")) view_.offset = scope_.expression(*offset);
    if (const auto strides = find("strides")) {
      view_.strides = read_per_axis("strides", 0);
      if (access_ == Access::write && view_.index && view_.strides[view_.index->axis] == 0) {
        strides->refuse("makes all the indexed rows overlap; give that axis a stride other than 0");
      }
      return;
    }
    if (halo_is_in_memory()) {
      field_.refuse(R"(is dense, so no cells surround it for the "memory" boundary; give "array" or "strides")");
    }
    if (rank() > 1 && view_.offset != 0) {
      find("offset")->refuse(R"(needs "strides" above rank 1; add them, or use "array" and "start")");
    }
    view_.strides = dense_strides(extents_);
  }

  void read_box(const Field& array_field) {
    for (const std::string_view key : {"strides", "offset"}) {
      if (const auto stray = find(key)) stray->refuse(R"(cannot go with "array"; use "start" and "step" instead)");
    }
    std::vector<Polynomial> array;
    for (const Field& item : array_field.one_per_axis(rank())) array.push_back(scope_.non_negative(item));
    const std::vector<Polynomial> start = read_per_axis("start", 0);
    const std::vector<Polynomial> step = read_per_axis("step", 1);

    if (view_.index && !find("index")->find("extent")) {
      const int axis = view_.index->axis;
      if (step[axis] != 1)
        find("index")->fail(R"(the indexed axis has a step, so "array" does not give its "extent"; add it)");
      set_rows(array[axis] - start[axis]);
    }
    const std::vector<Polynomial> pitches = dense_strides(array);
    for (size_t axis = 0; axis < rank(); ++axis) {
      if (step[axis] == 0) find("step")->refuse(R"(has a step of 0; to repeat a source, use "strides" with a 0)");
      require_inside(axis, array[axis], start[axis], step[axis]);
      view_.strides.push_back(pitches[axis] * step[axis]);
      view_.offset = view_.offset + pitches[axis] * start[axis];
    }
  }

  void require_inside(size_t axis, const Polynomial& array, const Polynomial& start, const Polynomial& step) {
    const Halo::Radius radius = halo_is_in_memory() ? transfer_.halo.radius[axis] : Halo::Radius{};
    const Polynomial first = start - step * radius.before;
    const Polynomial last = start + step * (extents_[axis] - 1 + radius.after);
    const std::string message = fmt::format(
        R"({}: the box{} leaves the array on axis {}, where it runs from {} to {} and the array's extent is {}; )"
        R"(change "start", "step" or the shape, or enlarge "array")",
        field_.path(), halo_is_in_memory() ? " with its halo" : "", axis, first.str(), last.str(), array.str());
    std::vector<Polynomial> unless_zero = transfer_.shape;
    if (view_.index) unless_zero.push_back(view_.index->extent);
    const auto require_ordered = [&](const Polynomial& low, const Polynomial& high) {
      scope_.require({low, message, unless_zero});
      scope_.require({array - 1 - high, message, unless_zero});
    };
    // A step that is a size may have either sign.
    if (step.constant().value_or(1) > 0) require_ordered(first, last);
    if (step.constant().value_or(-1) < 0) require_ordered(last, first);
  }

  const Field& field_;
  const Transfer& transfer_;
  Access access_;
  /// Of the view in memory: on an indexed axis, all the rows that an index may choose.
  std::vector<Polynomial> extents_;
  Scope& scope_;
  View view_;
};

}  // namespace

View read_source(const Field& field, const Transfer& transfer, Scope& scope) {
  return field.blame([&] { return ViewReader(field, transfer, Access::read, transfer.shape, scope).read(); });
}

View read_destination(const Field& field, const Transfer& transfer, Scope& scope) {
  return field.blame([&] {
    std::vector<Polynomial> extents;
    for (const WindowAxis& axis : in_destination(transfer, padded_window(transfer))) extents.push_back(axis.count);
    return ViewReader(field, transfer, Access::write, std::move(extents), scope).read();
  });
}

}  // namespace ptxdma
