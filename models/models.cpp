#include "models/models.h"

namespace tercel {

Prediction Models::predict(const Application& app, double size, const Hardware& hardware) const {
  const Device& device = hardware.device();
  const int port_index = find_named(app.ports, device.kind);
  if (port_index < 0) return {app.name + " is not ported to " + device.kind};
  if (device.fp64 == 0) return {device.name + " has no FP64"};
  if (size * app.footprint_per_cell > hardware.memory()) return {"it does not fit in memory"};

  const Application::Port& port = app.ports[port_index];
  const double per_cell = std::max(app.flops_per_cell / device.fp64, app.bytes_per_cell / device.bandwidth);
  const double face = std::pow(size / hardware.ranks(), 2.0 / 3) * app.halo_bytes_per_cell;
  const double halo = network_->time_of(hardware.wiring(), {Exchange::Pattern::kHalo}).seconds(face);
  return {.seconds = size / hardware.devices() * per_cell / port.efficiency + app.exchanges * halo + port.floor,
          .basis = weakest(port.basis, device.basis)};
}

}  // namespace tercel
