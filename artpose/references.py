"""The publications that artpose's methods and weights rest on. `str(reference)` is the full reference."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reference:
    authors: tuple[str, ...]
    """Each as "Family, Given". A list that is cut short ends in "et al."."""
    year: int
    title: str
    source: str
    """Where it appeared, with volume and pages."""
    link: str = ""

    @property
    def short(self) -> str:
        """Such as "Zhao et al. 2022", for running text."""
        families = [author.partition(",")[0] for author in self.authors]
        names = f"{families[0]} et al." if len(families) > 2 else " and ".join(families)
        return f"{names} {self.year}"

    def __str__(self) -> str:
        return f"{'; '.join(self.authors)} ({self.year}). {self.title}. {self.source}. {self.link}".strip()


def software(version: str, year: int) -> Reference:
    """Return the reference to artpose itself."""
    return Reference(("The artpose project",), year, "artpose", f"Software, version {version}")


BODY_REPRESENTATIONS = Reference(
    ("Zhao, Shu", "Akdağ Salah, Almila", "Salah, Albert Ali"),
    2022,
    "Automatic Analysis of Human Body Representations in Western Art",
    "Computer Vision – ECCV 2022 Workshops, Lecture Notes in Computer Science 13801, 282–297. Springer",
    "https://arxiv.org/abs/2210.08860",
)
CHARACTERS = Reference(
    (
        "Madhu, Prathmesh", "Kosti, Ronak", "Mührenberg, Lara", "Bell, Peter", "Maier, Andreas",
        "Christlein, Vincent",
    ),
    2019,
    "Recognizing Characters in Art History Using Deep Learning",
    "Proceedings of the 1st Workshop on Structuring and Understanding of Multimedia heritAge Contents, 15–22. ACM",
    "https://arxiv.org/abs/2003.14171",
)  # fmt: skip

# Models and their data

DINOV2 = Reference(
    ("Oquab, Maxime", "Darcet, Timothée", "Moutakanni, Théo", "et al."),
    2023,
    "DINOv2: Learning Robust Visual Features without Supervision",
    "arXiv:2304.07193",
    "https://arxiv.org/abs/2304.07193",
)
PEOPLE_ART = Reference(
    ("Westlake, Nicholas", "Cai, Hongping", "Hall, Peter"),
    2016,
    "Detecting People in Artwork with CNNs",
    "Computer Vision – ECCV 2016 Workshops, 825–841. Springer",
    "https://doi.org/10.1007/978-3-319-46604-0_57",
)
COCO = Reference(
    ("Lin, Tsung-Yi", "Maire, Michael", "Belongie, Serge", "et al."),
    2014,
    "Microsoft COCO: Common Objects in Context",
    "Computer Vision – ECCV 2014, Lecture Notes in Computer Science 8693, 740–755. Springer",
    "https://doi.org/10.1007/978-3-319-10602-1_48",
)
OPENPOSE = Reference(
    ("Cao, Zhe", "Hidalgo, Gines", "Simon, Tomas", "Wei, Shih-En", "Sheikh, Yaser"),
    2021,
    "OpenPose: Realtime Multi-Person 2D Pose Estimation Using Part Affinity Fields",
    "IEEE Transactions on Pattern Analysis and Machine Intelligence 43(1), 172–186",
    "https://arxiv.org/abs/1812.08008",
)
DENSEPOSE = Reference(
    ("Güler, Rıza Alp", "Neverova, Natalia", "Kokkinos, Iasonas"),
    2018,
    "DensePose: Dense Human Pose Estimation in the Wild",
    "IEEE Conference on Computer Vision and Pattern Recognition, 7297–7306",
    "https://arxiv.org/abs/1802.00434",
)
VITPOSE = Reference(
    ("Xu, Yufei", "Zhang, Jing", "Zhang, Qiming", "Tao, Dacheng"),
    2022,
    "ViTPose: Simple Vision Transformer Baselines for Human Pose Estimation",
    "Advances in Neural Information Processing Systems 35",
    "https://arxiv.org/abs/2204.12484",
)

# Statistics

WARD = Reference(
    ("Ward, Joe H., Jr.",),
    1963,
    "Hierarchical Grouping to Optimize an Objective Function",
    "Journal of the American Statistical Association 58(301), 236–244",
    "https://doi.org/10.1080/01621459.1963.10500845",
)
CLUSTER_STABILITY = Reference(
    ("Hennig, Christian",),
    2007,
    "Cluster-wise Assessment of Cluster Stability",
    "Computational Statistics & Data Analysis 52(1), 258–271",
    "https://doi.org/10.1016/j.csda.2006.11.025",
)
TRIMMED_MEANS = Reference(
    ("Tukey, John W.", "McLaughlin, Donald H."),
    1963,
    "Less Vulnerable Confidence and Significance Procedures for Location Based on a Single Sample: "
    "Trimming/Winsorization 1",
    "Sankhyā, Series A 25(3), 331–352",
)
WILSON = Reference(
    ("Wilson, Edwin B.",),
    1927,
    "Probable Inference, the Law of Succession, and Statistical Inference",
    "Journal of the American Statistical Association 22(158), 209–212",
    "https://doi.org/10.1080/01621459.1927.10502953",
)
HOLM = Reference(
    ("Holm, Sture",),
    1979,
    "A Simple Sequentially Rejective Multiple Test Procedure",
    "Scandinavian Journal of Statistics 6(2), 65–70",
)
BODY_SEGMENTS = Reference(
    ("Drillis, R.", "Contini, R."),
    1966,
    "Body Segment Parameters",
    "Technical Report 1166-03, School of Engineering and Science, New York University",
)
