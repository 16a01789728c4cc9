// A stencil on a periodic 3D grid, with a cube of it on each MPI rank. Every step, one launch packs the cube's 26
// boundary regions and one unpacks its neighbours'. The result must equal that of one process with the whole grid.
//
//   mpirun -n 8 halo_exchange SPEC_FOLDER
//
// MPI's default error handler ends the job if a call fails.

#include <mpi.h>

#include <array>
#include <cstdio>
#include <vector>

#include "ghost_packer.hpp"

namespace {

constexpr int kSide = 10;
/// As in the specs.
constexpr int kGhosts = 3;
constexpr int kSteps = 3;

using Point = std::array<int, 3>;
constexpr Point kCube{kSide, kSide, kSide};

Point operator+(const Point& a, const Point& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
Point operator*(const Point& a, int factor) { return {a[0] * factor, a[1] * factor, a[2] * factor}; }

/// In row-major order.
std::vector<Point> points_of(const Point& shape) {
  std::vector<Point> points(static_cast<size_t>(shape[0]) * shape[1] * shape[2]);
  int i = 0;
  for (Point& point : points) {
    point = {i / shape[2] / shape[1], i / shape[2] % shape[1], i % shape[2]};
    ++i;
  }
  return points;
}

/// In the order of the packed regions, in which opposite directions mirror each other.
std::vector<Point> directions() {
  std::vector<Point> all;
  for (const Point& point : points_of({3, 3, 3})) {
    if (point != Point{1, 1, 1}) all.push_back(point + Point{-1, -1, -1});
  }
  return all;
}

double initial_value(const Point& p) { return (p[0] * 7919 + p[1] * 613 + p[2] * 31) % 1009; }

/// The next values of a box. Every direction has its own weight, so that a misplaced region shows.
std::vector<double> apply_stencil(const Point& shape, const auto& value_at) {
  const std::vector<Point> around = directions();
  std::vector<double> next;
  for (const Point& point : points_of(shape)) {
    double sum = value_at(point);
    double weight = 0;
    for (const Point& direction : around) sum += ++weight * value_at(point + direction * kGhosts);
    next.push_back(sum / 256);  // A power of two keeps these few steps exact.
  }
  return next;
}

/// The whole grid in one process, with no ghost cells and no kernels.
class SingleRank {
 public:
  explicit SingleRank(const Point& shape) : shape_(shape) {
    for (const Point& point : points_of(shape)) cells_.push_back(initial_value(point));
    for (int step = 0; step < kSteps; ++step) cells_ = apply_stencil(shape, *this);
  }

  double operator()(const Point& point) const {
    size_t index = 0;
    for (int axis = 0; axis < 3; ++axis) index = index * shape_[axis] + (point[axis] + shape_[axis]) % shape_[axis];
    return cells_[index];
  }

 private:
  Point shape_;
  std::vector<double> cells_;
};

void exchange_ghosts(GhostPacker& packer, MPI_Comm ranks, const Point& here) {
  packer.pack();
  const std::vector<Point> around = directions();
  const int regions = static_cast<int>(around.size());
  std::vector<MPI_Request> requests;
  size_t offset = 0;
  for (int region = 0; region < regions; ++region) {
    int cells = 1;
    for (const int side : around[region]) cells *= side == 0 ? kSide : kGhosts;
    int neighbour = 0;
    MPI_Cart_rank(ranks, (here + around[region]).data(), &neighbour);
    // The ghosts on this side are the neighbour's region on the opposite one.
    MPI_Irecv(&packer.incoming()[offset], cells, MPI_DOUBLE, neighbour, regions - 1 - region, ranks,
              &requests.emplace_back());
    MPI_Isend(&packer.outgoing()[offset], cells, MPI_DOUBLE, neighbour, region, ranks, &requests.emplace_back());
    offset += cells;
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  packer.unpack();
}

bool simulate(const char* spec_folder) {
  int size = 0;
  int rank = 0;
  Point cubes{};
  Point here{};
  const Point periodic{1, 1, 1};
  MPI_Comm ranks = MPI_COMM_NULL;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Dims_create(size, 3, cubes.data());
  MPI_Cart_create(MPI_COMM_WORLD, 3, cubes.data(), periodic.data(), 0, &ranks);
  MPI_Comm_rank(ranks, &rank);
  MPI_Cart_coords(ranks, rank, 3, here.data());

  const std::unique_ptr<GhostPacker> packer = make_packer(spec_folder, kSide, rank);
  const auto cell = [&](const Point& point) -> double& {
    size_t index = 0;
    for (const int coordinate : point) index = index * (kSide + 2 * kGhosts) + (coordinate + kGhosts);
    return packer->grid()[index];
  };
  const std::vector<Point> interior = points_of(kCube);
  for (const Point& point : interior) cell(point) = initial_value(here * kSide + point);
  for (int step = 0; step < kSteps; ++step) {
    exchange_ghosts(*packer, ranks, here);
    const std::vector<double> next = apply_stencil(kCube, cell);
    for (size_t i = 0; i < interior.size(); ++i) cell(interior[i]) = next[i];
  }

  const SingleRank expected(cubes * kSide);
  int wrong = 0;
  for (const Point& point : interior) wrong += cell(point) == expected(here * kSide + point) ? 0 : 1;
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, ranks);
  MPI_Comm_free(&ranks);
  if (rank == 0) {
    std::printf("%d x %d x %d ranks on %s: %d cells differ from the single-rank result\n", cubes[0], cubes[1], cubes[2],
                packer->place(), wrong);
  }
  return wrong == 0;
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  if (argc != 2) throw std::runtime_error("usage: halo_exchange SPEC_FOLDER");
  const bool right = simulate(argv[1]);
  MPI_Finalize();
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
