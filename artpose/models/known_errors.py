"""What the model card says that the shipped models get wrong, in the words of a report or an article."""

MEASURED_MODELS = {"default", "accurate"}

KNOWN_ERRORS = (
    "On test paintings the model misses about one figure in five, and one in five of those that it finds matches no "
    "labelled person. Of ten ankles three are wrong, of ten knees two, and in kneeling figures a third of all joints. "
    "Under a gown the legs are a guess, and in an embrace an arm may go to the wrong figure. It learnt mostly from "
    "European painting after 1600."
)
