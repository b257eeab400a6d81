package document

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"unicode/utf16"
)

func zipOf(parts map[string]string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		entry, _ := archive.Create(name)
		_, _ = io.WriteString(entry, content)
	}
	_ = archive.Close()
	return file.Bytes()
}

func docxOf(body string) []byte {
	return zipOf(map[string]string{
		"_rels/.rels": `<Relationships><Relationship Type="x/officeDocument" Target="word/document.xml"/></Relationships>`,
		"word/document.xml": "\ufeff" + `<?xml version="1.0" encoding="UTF-8"?><w:document xmlns:w="w" xmlns:r="r"><w:body>` + body +
			`</w:body></w:document>`,
		"word/_rels/document.xml.rels": `<Relationships><Relationship Id="r1" Target="http://other.test/a?b=1&amp;c"/></Relationships>`,
		"word/styles.xml": `<styles><style styleId="Titre2"><name val="heading 2"/></style><style styleId="Steps"><pPr><numPr><numId val="1"/></numPr>` +
			`</pPr></style></styles>`,
		"word/footnotes.xml": `<footnotes><footnote id="0" type="separator"/><footnote id="1"><p><r><t>Aside.</t></r></p></footnote></footnotes>`,
		"word/numbering.xml": `<numbering><abstractNum abstractNumId="7"><lvl ilvl="0"><numFmt val="decimal"/></lvl><lvl ilvl="1"><numFmt val="bullet"/></lvl>` +
			`</abstractNum>` +
			`<num numId="1"><abstractNumId val="7"/></num></numbering>`,
	})
}

// pack writes values of fixed size, and the bytes of strings, in little-endian order.
func pack(values ...any) (data []byte) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			value = []byte(text)
		}
		data, _ = binary.Append(data, binary.LittleEndian, value)
	}
	return data
}

func recordOf(kind uint16, values ...any) []byte {
	data := pack(values...)
	return pack(kind, uint16(len(data)), data)
}

// compoundOf wraps one stream in a compound file: a header, the table of sectors, the directory and the stream.
func compoundOf(name string, stream []byte) []byte {
	const sectorBytes, streamSectors, endOfChain, free = 512, 8, uint32(0xfffffffe), uint32(0xffffffff)
	fill := func(data []byte, size int, with byte) []byte {
		return append(data, bytes.Repeat([]byte{with}, size-len(data))...)
	}
	entry := func(name string, kind uint8, child, start uint32, size uint64) []byte {
		return pack(fill(pack(utf16.Encode([]rune(name))), 64, 0), uint16(2*len(name)+2), kind, uint8(1), free, free, child, [36]byte{}, start, size)
	}
	header := pack(compoundMagic, [16]byte{}, []uint16{0x3e, 3, 0xfffe, 9, 6, 0, 0, 0}, []uint32{0, 1, 1, 0, 4096, endOfChain, 0, endOfChain, 0, 0})
	table := pack([]uint32{0xfffffffd, endOfChain, 3, 4, 5, 6, 7, 8, 9, endOfChain})
	directory := slices.Concat(entry("Root Entry", 5, 1, endOfChain, 0), entry(name, 2, free, 2, streamSectors*sectorBytes))
	return slices.Concat(fill(header, sectorBytes, 0xff), fill(table, sectorBytes, 0xff), fill(directory, sectorBytes, 0),
		fill(stream, streamSectors*sectorBytes, 0))
}

// xlsOf makes a workbook of one sheet, named Prices.
func xlsOf(globals, cells [][]byte) []byte {
	begin, end := recordOf(recordBOF, uint16(0x0600)), recordOf(recordEOF)
	head := func(offset int) []byte {
		return slices.Concat(begin, slices.Concat(globals...), recordOf(recordBoundSheet, uint32(offset), []byte{0, 0, 6, 0}, "Prices"), end)
	}
	return compoundOf("Workbook", slices.Concat(head(len(head(0))), begin, slices.Concat(cells...), end))
}
