package learn

var (
	DescribeSite   = (*Service).describeSite
	RankWithClaude = (*SiteCrawl).rankWithClaude
)
