"""Components of icon4py on seeded fields. Each case has `construct`, `step` and `outputs`."""

import gt4py.next as gtx
import numpy as np
from icon4py.model.atmosphere.diffusion import diffusion, diffusion_states
from icon4py.model.common import dimension as dims
from icon4py.model.common import model_backends, model_options
from icon4py.model.common.decomposition import definitions as decomposition
from icon4py.model.common.dimension import CellDim, EdgeDim, KDim, VertexDim
from icon4py.model.common.grid import states, vertical
from icon4py.model.common.states.prognostic_state import PrognosticState


class Case:
    def __init__(self, grid, backend) -> None:
        self.grid, self.backend = grid, backend
        self._allocator = model_backends.get_allocator(backend)
        self._generator = np.random.default_rng(0)
        config = vertical.VerticalGridConfig(grid.num_levels, rayleigh_damping_height=12000.0)
        self.levels = vertical.VerticalGrid(
            config, *vertical.get_vct_a_and_vct_b(config, self._allocator)
        )

    def field(self, low, high, *dimensions, half_levels=False):
        shape = [self.grid.size[each] + (half_levels and each == KDim) for each in dimensions]
        values = self._generator.uniform(low, high, shape)
        return gtx.as_field(dimensions, values, allocator=self._allocator)


class Diffusion(Case):
    def __init__(self, grid, backend) -> None:
        super().__init__(grid, backend)
        field = self.field
        lowest = np.arange(grid.num_levels) == grid.num_levels - 1
        offsets = -(self._generator.integers(0, 2, (grid.num_cells, 3, grid.num_levels)) | lowest)
        offsets[..., 0] = 0
        sparse = (CellDim, dims.C2E2CDim, KDim)
        self._parts = {
            "metric_state": diffusion_states.DiffusionMetricState(
                theta_ref_mc=field(290, 310, CellDim, KDim),
                wgtfac_c=field(0.4, 0.6, CellDim, KDim, half_levels=True),
                zd_vertoffset=gtx.as_field(sparse, np.int32(offsets), allocator=self._allocator),
                zd_diffcoef=field(0, 1e-5, CellDim, KDim),
                zd_intcoef=field(0, 1, *sparse),
            ),
            "interpolation_state": diffusion_states.DiffusionInterpolationState(
                e_bln_c_s=field(0.3, 0.4, CellDim, dims.C2EDim),
                rbf_coeff_1=field(-0.3, 0.3, VertexDim, dims.V2EDim),
                rbf_coeff_2=field(-0.3, 0.3, VertexDim, dims.V2EDim),
                geofac_div=field(-1, 1, CellDim, dims.C2EDim),
                geofac_n2s=field(-1, 1, CellDim, dims.C2E2CODim),
                geofac_grg_x=field(-1, 1, CellDim, dims.C2E2CODim),
                geofac_grg_y=field(-1, 1, CellDim, dims.C2E2CODim),
                nudgecoeff_e=field(0, 0.02, EdgeDim),
            ),
            "edge_params": states.EdgeParams(
                tangent_orientation=field(-1, 1, EdgeDim),
                inverse_primal_edge_lengths=field(0.5, 1, EdgeDim),
                inverse_dual_edge_lengths=field(0.5, 1, EdgeDim),
                inverse_vertex_vertex_lengths=field(0.3, 0.6, EdgeDim),
                edge_areas=field(0.2, 0.4, EdgeDim),
                **{
                    f"{kind}_normal_vert_{axis}": field(-1, 1, EdgeDim, dims.E2C2VDim)
                    for kind in ("primal", "dual")
                    for axis in "xy"
                },
            ),
            "cell_params": states.CellParams(area=field(0.2, 0.4, CellDim)),
        }
        self._diagnostic = diffusion_states.initialize_diffusion_diagnostic_state(
            grid, self._allocator
        )
        self._prognostic = PrognosticState(
            rho=field(0.5, 1.2, CellDim, KDim),
            w=field(-1, 1, CellDim, KDim, half_levels=True),
            vn=field(-10, 10, EdgeDim, KDim),
            exner=field(0.8, 1, CellDim, KDim),
            theta_v=field(280, 320, CellDim, KDim),
        )
        self.outputs = {**vars(self._diagnostic), **vars(self._prognostic)}

    def construct(self) -> None:
        shear = diffusion.TurbulenceShearForcingType.VERTICAL_HORIZONTAL_OF_HORIZONTAL_VERTICAL_WIND
        config = diffusion.DiffusionConfig(shear_type=shear)
        self._model = diffusion.Diffusion(
            grid=self.grid,
            config=config,
            params=diffusion.DiffusionParams(config),
            vertical_grid=self.levels,
            backend=self.backend,
            exchange=decomposition.single_node_exchange,
            **self._parts,
        )

    def step(self, is_first: bool) -> None:
        self._model.run(self._diagnostic, self._prognostic, 2.0, initial_run=is_first)


class Graupel(Case):
    def __init__(self, grid, backend) -> None:
        # Here, since GT4Py takes seconds to parse it.
        from icon4py.model.atmosphere.subgrid_scale_physics.microphysics import (
            single_moment_six_class_gscp_graupel as graupel,
        )

        super().__init__(grid, backend)
        self._module = graupel
        species = ("qv", "qc", "qr", "qi", "qs", "qg")
        self._inputs = {
            "rho": self.field(0.6, 1.2, CellDim, KDim),
            "temperature": self.field(240, 290, CellDim, KDim),
            "pressure": self.field(5e4, 1e5, CellDim, KDim),
            "qnc": self.field(1e8, 2e8, CellDim),
            **{name: self.field(0, 2e-3, CellDim, KDim) for name in species},
        }
        self._thickness = self.field(100, 400, CellDim, KDim)
        self._tendencies = {
            f"{name}_tendency": self.field(0, 0, CellDim, KDim)
            for name in ("temperature", *species)
        }

    def construct(self) -> None:
        self._model = self._module.SingleMomentSixClassIconGraupel(
            graupel_config=self._module.SingleMomentSixClassIconGraupelConfig(),
            grid=self.grid,
            metric_state=self._module.MetricStateIconGraupel(self._thickness),
            vertical_params=self.levels,
            backend=model_options.customize_backend(None, self.backend),
        )
        names = (f"{kind}_precipitation_flux" for kind in ("rain", "snow", "graupel", "ice"))
        fluxes = {name: getattr(self._model, name) for name in names}
        self.outputs = {**self._tendencies, **fluxes}

    def step(self, is_first: bool) -> None:
        self._model.run(dtime=10.0, **self._inputs, **self._tendencies)


class Muphys(Case):
    """`graupel_run` on a standard atmosphere, with clouds over a third of the cells."""

    def __init__(self, grid, backend) -> None:
        from icon4py.model.atmosphere.subgrid_scale_physics.muphys.core.definitions import Q

        super().__init__(grid, backend)
        shape = (grid.num_cells, grid.num_levels)
        height = np.linspace(20000, 0, grid.num_levels) + np.zeros(shape)
        temperature = np.maximum(295 - 0.0065 * height, 215) + self._generator.normal(0, 1, shape)
        pressure = 1e5 * np.exp(-height / 8000)
        is_cloudy = np.sin(np.arange(grid.num_cells) / 16)[:, None] > 0.5

        def placed(values):
            return gtx.as_field((CellDim, KDim), values, allocator=self._allocator)

        def cloud(bottom, top):
            is_there = is_cloudy & (bottom <= height) & (height < top)
            return placed(is_there * self._generator.uniform(0, 5e-4, shape))

        vapour = placed(0.01 * np.exp(-height / 1800) * (1 + is_cloudy))
        layers = {"c": (1000, 6000), "r": (0, 4000), "s": (3000, 9000), "i": (6000, 12000)}
        species = {name: cloud(*ends) for name, ends in (layers | {"g": (2000, 7000)}).items()}
        self.outputs = {
            name: self.field(0, 0, CellDim, KDim)
            for name in (*Q._fields, "t_out", "pflx", "pr", "ps", "pi", "pg", "pre")
        }
        self._arguments = {
            "dz": self.field(200, 300, CellDim, KDim),
            "te": placed(temperature),
            "p": placed(pressure),
            "rho": placed(pressure / (287 * temperature)),
            "q_in": Q(v=vapour, **species),
            "q_out": Q(*(self.outputs[name] for name in Q._fields)),
            **{name: each for name, each in self.outputs.items() if name not in Q._fields},
        }

    def construct(self) -> None:
        from icon4py.model.atmosphere.subgrid_scale_physics.muphys import config
        from icon4py.model.atmosphere.subgrid_scale_physics.muphys.driver import run_graupel_only

        self._program = run_graupel_only.setup_graupel(
            dt=30.0,
            qnc=config.MuphysConfig.qnc,
            backend=self.backend,
            horizontal_start=0,
            horizontal_end=self.grid.num_cells,
            vertical_start=0,
            vertical_end=self.grid.num_levels,
            enable_dace_hooks="dace" in str(self.backend),
            scheme=config.MuphysConfig.scheme,
        )

    def step(self, is_first: bool) -> None:
        self._program(**self._arguments)
