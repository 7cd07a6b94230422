"""Every mistake that a check can name. An explanation says where to look, never what to type."""

from enum import Enum, unique


@unique
class Mistake(Enum):
    """The value is the explanation for the student; `identifier` is the name in CSV and JSON."""

    # The maths.
    SIGMOID_SIGN = (
        "The sigmoid has a wrong sign: it falls as z grows, where it should rise. Check each sign, "
        "starting with the exponent's."
    )
    SIGMOID_PARENTHESES = (
        "The sigmoid's denominator is incomplete. Python divides before it adds, so check the "
        "parentheses."
    )
    MISSING_SIGMOID = "The sigmoid is missing: z is used where the activation A belongs."
    MISSING_BIAS = "The bias is missing: the result is what b = 0 would give."
    MISPLACED_BIAS = "The bias is misplaced. Each example's weighted sum should get b added once."
    NEGATED_COST = (
        "The cost is negated: its sign is wrong. The log of a probability is negative, but a cost "
        "never is."
    )
    COST_TERMS = (
        "The cost has one term for cats and one for the other examples, and one of them is "
        "missing, swapped, or has the wrong sign or factor. Check the parentheses."
    )
    LOGARITHM_BASE = "The cost uses a logarithm to another base. It needs the natural logarithm."
    MISSING_MEAN = (
        "The factor 1/m is missing: the result is a sum over the examples, m times their mean. "
        "If you do divide by m, print it: it may be 1."
    )
    WRONG_DIVISOR = (
        "The sum over the examples is divided by the wrong number. Check which axis of X counts "
        "the examples, and that you divide only once."
    )
    REVERSED_RESIDUAL = (
        "The gradient has the wrong sign, as Y - A would give. Check the order of the subtraction."
    )
    DB_NOT_SUMMED = (
        "db is not summed over the examples. They all share one bias, so all of them contribute "
        "to one number."
    )
    COST_NOT_SUMMED = "The cost is not summed over the examples. It is one number for all of them."
    GRADIENT_ASCENT = (
        "This is gradient ascent: the update makes the cost rise. The gradient points uphill, so "
        "check the sign of the update."
    )
    IGNORED_LEARNING_RATE = (
        "The learning rate is ignored: the step is the same size whatever learning_rate is."
    )
    NOT_UPDATED = "A parameter is not updated: it comes back with the value that it started with."
    ITERATION_COUNT = (
        "The number of updates is not num_iterations. Check the range of the loop, what is "
        "indented inside it, and that num_iterations reaches it."
    )
    IGNORED_ARGUMENTS = (
        "The result depends on neither num_iterations nor learning_rate. Check that the "
        "parameters are used, and not fixed numbers or another function's defaults."
    )
    COST_SCHEDULE = "costs should have one entry for each of the iterations 0, 100, 200 and so on."
    NOT_THRESHOLDED = (
        "The probabilities are not thresholded: each prediction should be exactly 0 or 1."
    )
    WRONG_THRESHOLD = (
        "The threshold is applied to the wrong quantity: 0.5 is a threshold for the probability A, "
        "not for z."
    )
    INVERTED_PREDICTION = (
        "Every prediction is the opposite of the right one. Check the direction of the comparison, "
        "and the sign of what the sigmoid receives."
    )
    CONSTANT_PREDICTION = (
        "Every example gets the same prediction. Check that each one is decided by its own "
        "probability, and that the decision is stored."
    )
    NONZERO_START = "The parameters should all start at zero."
    SWAPPED_SETS = (
        "The training set and the test set are mixed up. Check which one each call receives."
    )
    MIXED_IMAGES = (
        "The reshape mixes the images: each column holds pixels of several. reshape keeps the "
        "numbers in their order, so the right shape is not enough."
    )
    PIXEL_ORDER = (
        "Each image is in its own column, but its numbers are in another order. Unroll it row by "
        "row, with each pixel's red, green and blue together."
    )
    MISSING_SCALING = "The pixels are not scaled: they still run from 0 to 255, not from 0 to 1."
    WRONG_SCALING = "The pixels are scaled wrongly: 0 should stay 0, and 255 should become 1."

    # Shapes.
    ELEMENTWISE_PRODUCT = (
        "An element-wise product (*) is used where a matrix product is needed. It multiplies "
        "entries one by one, and does not add them up."
    )
    SQUARE_BROADCAST = (
        "A row and a column were combined, and NumPy broadcast them to a square matrix (m x m, or "
        "n x n) that pairs every entry with every other. Look for a transpose too many or too few."
    )
    MISALIGNED_PRODUCT = (
        "The shapes in a matrix product do not fit: the first matrix needs as many columns as the "
        "second has rows. Check the order and the transposes."
    )
    RANK_ONE_ARRAY = (
        "The array has one dimension where it needs two. A shape such as (n,) is neither a column "
        "(n, 1) nor a row (1, n), and it broadcasts in surprising ways."
    )
    WEIGHT_COUNT = (
        "w starts with the wrong size. It needs one weight per feature: check which axis of "
        "X_train counts the features."
    )
    TRANSPOSED = "The result is transposed: its rows and columns are swapped."
    WRONG_SHAPE = "The result has the wrong shape. Print the shape of each array on the way to it."
    SCALAR_OPERATION = (
        "An operation that takes one number, such as `if`, float() or one from the math module, "
        "received a whole array."
    )

    # Python.
    MISSING_FUNCTION = "This function is not defined. Check its spelling, and save the file."
    UNFINISHED = "This function is not finished yet."
    WRONG_PARAMETERS = "The function's parameters are not those of the exercise."
    WRONG_RETURN = "The function does not return what the exercise asks for."
    UNDEFINED_NAME = (
        "The code uses a name that has no value. Check for a typo, a missing import, or a line "
        "that is still to be written."
    )
    GLOBAL_VARIABLE = (
        "The function uses a variable from outside itself, so it works for that one data set only."
    )
    POWER_OPERATOR = "In Python, ^ is not a power. It is an operation on the bits of integers."
    MISSING_OPERATOR = (
        "A value is called like a function. Python does not read a(b) as a product, as maths does, "
        "nor as an index."
    )
    SHAPE_ARGUMENT = "A shape is one argument, a tuple. NumPy took the second number for a type."
    FAILED_ASSERTION = "The results are right, but one of the function's own assertions fails."
    BREAKS_CALLER = (
        "The values are right, but a correct function that calls this one fails. Check that it "
        "returns NumPy arrays of floats, and leaves its arguments unchanged."
    )
    SYNTAX_ERROR = "Python cannot read this code because of a syntax error."
    EXCEPTION = "The code stopped with an error."
    EXIT = "The code ended the program, by calling exit() or by crashing."
    TIMEOUT = "The code ran past the time limit. Look for a loop that never ends."
    MEMORY_LIMIT = "The code ran past the memory limit. Look for a huge array or a growing list."
    UNREADABLE_FILE = "The file cannot be read as a Python script or a notebook."
    WRONG_VALUE = (
        "The result is wrong, but it matches no common mistake. Work through this example on "
        "paper, and compare each step with your code."
    )

    @property
    def identifier(self) -> str:
        return self.name.lower()
