#include "models/application.h"

#include "models/application.pb.h"

namespace tercel {

Application build_application(const config::Application& description, const FieldPath& path) {
  if (description.name().empty()) path.fail("an application needs a `name`");
  if (description.bytes_per_cell() == 0) path.fail("an application needs `bytes_per_cell`");
  Application app{description.name(),
                  {},
                  description.flops_per_cell(),
                  description.bytes_per_cell(),
                  description.footprint_bytes_per_cell(),
                  description.exchanges(),
                  description.halo_bytes_per_cell()};
  for (const config::Application::Port& port : description.ports()) {
    if (port.efficiency() == 0) (path / "ports" / port.name()).fail("`efficiency` must be above 0");
    app.ports.push_back({port.name(), port.efficiency(), port.floor_s(), basis_of(port, {"efficiency", "floor_s"})});
  }
  return app;
}

}  // namespace tercel
