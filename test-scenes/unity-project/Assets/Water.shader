// Shader "Not this one"
Shader "Studio/Water" {
}
