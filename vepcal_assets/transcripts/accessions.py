"""RefSeq's accessions of the chromosomes, whose versions tell the assembly."""

from vepcal_assets.config.assemblies import Assembly

# Of chromosomes 1 to 22, X and Y. In GRCh38 each is one higher.
_VERSIONS_IN_GRCH37 = (10, 11, 11, 11, 9, 11, 13, 10, 11, 10, 9, 11, 10, 8, 9, 9, 10, 9, 9, 10, 8, 10, 10, 9)
_LATER: dict[Assembly, int] = {"GRCh37": 0, "GRCh38": 1}
ASSEMBLY_OF_ACCESSION = {
    f"NC_{number:06}.{version + later}": assembly
    for number, version in enumerate(_VERSIONS_IN_GRCH37, 1)
    for assembly, later in _LATER.items()
}
