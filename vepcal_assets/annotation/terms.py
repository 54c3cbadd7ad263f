"""The words in which annotators give a variant's consequence."""

import re

from vepcal_assets.config.predictors import plain_name

# Sequence Ontology's terms, then those of ClinVar, ANNOVAR, MAF, bcftools csq, SnpEff and OpenCRAVAT.
_WORDS = {
    "stop_gained": "stop_gained nonsense nonsense_variant stop_gain nonsense_mutation STG",
    "stop_lost": "stop_lost stop_loss nonstop_mutation STL",
    # ClinVar spelled it "initiatior" for years.
    "start_lost": """start_lost initiator_codon_variant initiatior_codon_variant start_loss
        translation_start_site start_codon_snp non_synonymous_start MLO""",
    "splice_site": """splice_donor_variant splice_acceptor_variant splicing splice_site splice_donor
        splice_acceptor splice_site_donor splice_site_acceptor splice_site_variant canonical_splice SPL""",
    "missense": """missense_variant conservative_missense_variant non_conservative_missense_variant
        rare_amino_acid_variant nonsynonymous_SNV nonsynonymous missense_mutation missense missense_SNV
        non_synonymous_coding MIS""",
    "not_missense": """synonymous_variant stop_retained_variant start_retained_variant frameshift_variant
        inframe_insertion inframe_deletion inframe_indel protein_altering_variant coding_sequence_variant
        incomplete_terminal_codon_variant splice_region_variant splice_donor_5th_base_variant
        splice_donor_region_variant splice_polypyrimidine_tract_variant 5_prime_UTR_variant
        3_prime_UTR_variant intron_variant upstream_gene_variant downstream_gene_variant intergenic_variant
        non_coding_transcript_variant non_coding_transcript_exon_variant regulatory_region_variant
        transcript_ablation transcript_amplification feature_elongation feature_truncation TFBS_ablation
        TFBS_amplification regulatory_region_ablation regulatory_region_amplification
        no_sequence_alteration genic_upstream_transcript_variant genic_downstream_transcript_variant
        synonymous_SNV frameshift_deletion frameshift_insertion frameshift_substitution
        nonframeshift_deletion nonframeshift_insertion nonframeshift_substitution intronic intergenic
        upstream downstream UTR3 UTR5 ncRNA_exonic ncRNA_intronic ncRNA_splicing
        silent frame_shift_del frame_shift_ins in_frame_del in_frame_ins splice_region intron IGR
        3'UTR 5'UTR 3'Flank 5'Flank
        synonymous frameshift stop_retained start_retained inframe_altering coding_sequence non_coding
        3_prime_utr 5_prime_utr
        synonymous_coding intergenic_region conservative_inframe_deletion conservative_inframe_insertion
        disruptive_inframe_deletion disruptive_inframe_insertion gene_fusion bidirectional_gene_fusion
        frameshift_elongation frameshift_truncation complex_substitution not_missense
        protein_protein_contact 2kb_upstream_variant
        2kb_downstream_variant SYN FSI FSD INI IND CSS UT3 UT5""",
}
TERMS = {effect: [plain_name(word) for word in words.split()] for effect, words in _WORDS.items()}
_ANY_WORD = "|".join(re.sub("[_']", ".?", word) for words in _WORDS.values() for word in words.split())
# How a lab's own words begin, in some languages. They show that a cell gives an effect, but not which.
_NULL_STEMS = (
    r"stopp?([^a-z]|$|mutation|codon)|non.?sens|sin.sentido|truncat|trunkier|ptv\b|frame.?shift|splei(ß|ss)"
    r"|start.?(codon|verlust)"
)
_OTHER_STEMS = r"missense|faux.sens|sentido.err|synonym(ous|e?$)|sin[oó]nim|silenci[eo]"
HAS_A_TERM = (
    rf"(^|[,;&|+/(=]|\\x3b|\\x2c) ?\*?({_ANY_WORD}) ?($|[,;&|+/()]|\\x3b|\\x2c)"
    rf"|:({_ANY_WORD}):|_(nonsense_mutation|nonstop_mutation|splice_site)_"  # OpenCRAVAT, Funcotator
    rf"|^(\pL+ )?({_NULL_STEMS}|{_OTHER_STEMS})[\pL -]*$"
)
# As in CSQ=T|stop_gained|HIGH, but not ClinVar's SO:0001587|nonsense.
PACKED = re.compile(r"\w=|^[^|:]*\||\|[^,|]*\|")
# For a cell that cannot be read.
MAY_BE_NULL = rf"{PACKED.pattern}|(^|[^a-z])({_NULL_STEMS}|nonstop|splice.(donor|acceptor|site).variant)"
SAYS_NOTHING = re.compile(r"|unknown|so\d+|exonic|exon\d*|coding|snv|snp|substitution")
# Other text that says what else a variant is. Columns of biotypes or allele classes hold some of it too.
OTHER_KIND = re.compile(
    r"variant$|^synonymous|silent|frame|intron|utr|stream|intergenic|noncoding|ncrna|deletion|insertion|ablation"
    r"|duplication|inversion|truncation|^(rna|int|targetedregion|nmdtranscript|sequencefeature)$"
)
SEVERAL_RESIDUES = re.compile(r"frameshift|inframe|transcriptablation|exonloss")


def terms_of(consequence: str) -> list[str]:
    """
    >>> terms_of("SO:0001583|missense_variant&splice_region_variant")
    ['so0001583', 'missensevariant', 'spliceregionvariant']
    """
    return [plain_name(term) for term in re.split(r"[,;&|+/(=]|\\x3b|\\x2c", consequence)]
