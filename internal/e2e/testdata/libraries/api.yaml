openapi: 3.1.0
info: {title: Notes, version: "1"}
paths:
  /notes/{id}:
    put:
      operationId: import
      parameters:
      - {name: id, in: path, required: true, schema: {type: integer}}
      - {name: class, in: query, schema: {type: string, enum: [a, 'b"'], description: '*/ """ \'}}
      requestBody: {content: {application/json: {schema: {properties: {note: {$ref: "#/components/schemas/Error"}, count: {type: integer}}}}}}
      responses: {200: {description: ok, content: {application/json: {schema: {properties: {note: {$ref: "#/components/schemas/Error"}, count: {type: integer}}}}}}}
components:
  schemas:
    Error:
      properties:
        list: {type: array, items: {$ref: "#/components/schemas/Error"}}
        名前: {oneOf: [{type: string}, {type: number}]}
        prices: {properties: {"Price (€), net": {type: number}}}
