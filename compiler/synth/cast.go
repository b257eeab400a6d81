package synth

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	numberPattern = `(?:(?:^|[ (:])([-−])[$€£¥]?)?(\d{1,3}(?:(?:,\d\d)*,\d{3}|[ .'’]\d{3})+(?:[.,]\d+)?\b|\d+(?:[.,]\d+)?|\B\.\d+)([kKM]\b)?`
	timePattern   = `(?:^|[^0-9:.])(\d\d?)(?::(\d\d)(?::(\d\d))?(?: ?([ap])\.?m\b)?| ?([ap])\.?m\b)`
)

// monthNames has, for each language, the start of each month's name.
var monthNames = []string{
	"jan feb mar apr may jun jul aug sep oct nov dec",
	"jan feb mär apr mai jun jul aug sep okt nov dez",
	"jan fév mar avr mai juin juil aoû sep oct nov déc",
	"ene feb mar abr may jun jul ago sep oct nov dic",
	"gen feb mar apr mag giu lug ago set ott nov dic",
	"jan fev mar abr mai jun jul ago set out nov dez",
	"jan feb maa apr mei jun jul aug sep okt nov dec",
	"jan feb mar apr maj jun jul aug sep okt nov dec",
}

// dateForms find a date, with or without its year: by the name of its month, and in digits.
var dateForms = func() []string {
	month := "(" + strings.ReplaceAll(monthNames[0], " ", "|") + ")"
	return []string{`(?i)\b` + month + `[a-z]*\.?,? ?\d|\d(st|nd|rd|th|\.)?[ -]` + month, `\d[-/.]\d\d?[-/.]\d\d`}
}()

// leadingDate has as its group the date with which a text may begin.
const leadingDate = `^((?:[A-Za-z]+day,? )?(?:[A-Za-z]+\.? \d\d?(?:st|nd|rd|th)?\b(?:,? \d{4})?|\d\d? [A-Za-z]+ \d{4}|\d+[-/.]\d+[-/.]\d+))`

var hasDate = memoized(func(text string) bool {
	return hasDigit(text) && slices.ContainsFunc(dateForms, func(form string) bool { return pattern(form).MatchString(clip(text, 160)) })
})

// datePattern has three groups for each of 2024-01-31, 1/31/24, 31 January 2024 and January 31, 2024.
func datePattern(month string) string {
	const day = `(\d\d?)(?:st|nd|rd|th|er)?`
	return `(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)|\b(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d\b)|\b` +
		day + `[-. ]+(?:de |of )?` + month + `[-., ]+(?:de )?(\d{4})|` + month + `[. ]+` + day + `[, ]+(\d{4})`
}

var itoa = strconv.Itoa

func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func parseNumber(text, point string) any {
	found := pattern(numberPattern).FindStringSubmatch(text)
	if found == nil {
		return nil
	}
	whole, fraction := found[2], ""
	if at := strings.LastIndexAny(whole, ".,"); at >= 0 && !strings.ContainsAny(whole[at:], " '’") {
		before, mark, rest := whole[:at], whole[at:at+1], whole[at+1:]
		if !strings.Contains(before, mark) && (len(rest) != 3 || mark == point || before == "" || before == "0" || strings.ContainsAny(before, ".,")) {
			whole, fraction = before, "."+rest
		}
	}
	exponent := map[string]string{"k": "e3", "K": "e3", "M": "e6"}[found[3]]
	value, err := strconv.ParseFloat(pattern(`[^0-9]`).ReplaceAllString(whole, "")+fraction+exponent, 64)
	if err != nil {
		return nil
	} else if found[1] != "" {
		return -value
	}
	return value
}

// numberCasts reads "1,200" in both ways. The one that the page's own prices and the like suggest is cheaper.
func numberCasts(p *Page) []rule {
	casts := []rule{
		step("number("+hole+")", 0, func(text string) any { return parseNumber(text, ".") }, numberHelper),
		step("number("+hole+", ',')", 0.1, func(text string) any { return parseNumber(text, ",") }, numberHelper),
	}
	if p.usesDecimalComma() {
		casts[0].cost, casts[1].cost = 0.1, 0
	}
	return casts
}

func (p *Page) usesDecimalComma() bool {
	if p.decimalComma == nil {
		text := flow(p.root.children[0].element, " ", nil)
		count := func(mark string) int { return len(pattern(`\d`+mark+`\d\d?[^0-9.,]`).FindAllStringIndex(text, 50)) }
		p.decimalComma = new(count(",") > count(`\.`))
	}
	return *p.decimalComma
}

func dateSource(months string) string {
	return datePattern("(" + strings.ReplaceAll(months, " ", "|") + ")[a-zà-ÿ]*")
}

func parseDate(text string, dayFirst bool, months string) any {
	found := pattern(dateSource(months)).FindStringSubmatch(strings.ToLower(text))
	if found == nil {
		return nil
	}
	parts := filtered(found[1:], func(part string) bool { return part != "" })
	year, month, day := parts[2], parts[0], parts[1]
	if found[1] != "" {
		year, month, day = parts[0], parts[1], parts[2]
	} else if found[7] != "" || (found[4] != "" && (atoi(month) > 12 || (dayFirst && atoi(day) <= 12))) {
		month, day = day, month
	}
	number := cmp.Or(slices.Index(strings.Fields(months), month)+1, atoi(month))
	if number < 1 || number > 12 || atoi(day) < 1 || atoi(day) > 31 {
		return nil
	}
	return fmt.Sprintf("%s-%02d-%02d", "20"[:4-len(year)]+year, number, atoi(day))
}

// dateCasts reads a date in each order and language. A page in English is likelier to put the month first.
func dateCasts(p *Page) (casts []rule) {
	language := strings.ToLower(p.root.children[0].attribute("lang"))
	isAmerican := slices.Contains([]string{"", "en", "en-us"}, language)
	for i, months := range monthNames {
		for _, dayFirst := range []bool{false, true} {
			arguments, cost := "", 0.0
			if i > 0 {
				arguments, cost = fmt.Sprintf(", %t, '%s'", dayFirst, months), 0.9
			} else if dayFirst {
				arguments = ", true"
			}
			if strings.HasPrefix(language, []string{"en", "de", "fr", "es", "it", "pt", "nl", "sv"}[i]) {
				cost = -0.9 * float64(min(i, 1))
			}
			if dayFirst == isAmerican {
				cost += 0.2
			}
			casts = append(casts, step("date("+hole+arguments+")", cost, func(text string) any { return parseDate(text, dayFirst, months) }, dateHelper))
		}
	}
	return casts
}

func withTime(date rule) rule {
	return step("withTime("+date.code+", "+hole+")", date.cost, func(text string) any {
		day, found := date.apply(text), pattern(timePattern).FindStringSubmatch(strings.ToLower(text))
		if day == nil || found == nil {
			return day
		}
		hour := atoi(found[1])
		if half := found[4] + found[5]; half == "p" {
			hour = hour%12 + 12
		} else if half == "a" {
			hour %= 12
		}
		return fmt.Sprintf("%sT%02d:%02d:%02d", day, hour, atoi(found[2]), atoi(found[3]))
	}, dateHelper, timeHelper)
}
