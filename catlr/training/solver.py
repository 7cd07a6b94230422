"""Training by Newton's method, straight to the minimum."""

from catlr.datasets.dataset import Dataset
from catlr.linear.newton import fit_newton
from catlr.models.model import Model
from catlr.training.matrices import FeatureMatrices, get_feature_matrices
from catlr.training.settings import SOLVE_L2, Settings


def solve(
    dataset: Dataset, l2: float = SOLVE_L2, features: str = "pixels", balanced: bool = False
) -> Model:
    """Return the model at the exact minimum of the cost.

    Args:
        dataset: Only its training split is used.
        l2: λ, the strength of the penalty on the weights.
        features: The name of a feature extractor: "pixels", "pretrained" or "dinov2".
        balanced: Whether both classes count equally, whatever their sizes.

    Raises:
        CatlrError: An argument is invalid, or `l2` is 0 and there is no minimum.
    """
    Settings(l2=l2, features=features)  # validates before any work
    return solve_matrices(get_feature_matrices(dataset, features), l2, balanced)


def solve_matrices(data: FeatureMatrices, l2: float, balanced: bool = False) -> Model:
    """Like `solve`, for features that are already extracted."""
    w, b = fit_newton(data.balance_classes() if balanced else data, l2)
    settings = {"method": "newton", "l2": l2, "balanced": balanced, "features": data.features}
    return data.build_model(w, b, settings)
